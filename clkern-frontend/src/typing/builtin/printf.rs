//! `printf`, whose format is checked against its arguments.

use super::{Builder, Call};
use crate::Scalar;
use crate::tree::{ExprId, ExprKind, Result, Role, Ty, invalid, needs_unsafe};
use crate::typing::lane_count;

/// Drivers format into buffers of a fixed size.
const MAX_FIELD_WIDTH: u32 = 256;

impl Builder<'_> {
    pub(super) fn build_printf_call(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        if call.name != "printf" {
            return Ok(None);
        }
        let Some(format) = call
            .args
            .first()
            .and_then(|&format| self.find_string_literal(format))
        else {
            return needs_unsafe(call.loc, "the format of `printf` must be a string literal");
        };
        let ExprKind::Str(bytes) = &self.tree[format].kind else {
            unreachable!("a literal is a string")
        };
        let text = String::from_utf8_lossy(bytes).into_owned();
        let mut rest = text.split('\0').next().unwrap_or_default();
        let mut args = vec![format];
        while let Some((_, after)) = rest.split_once('%') {
            let end = after
                .find(|letter: char| !"-+ #.0123456789vhl".contains(letter))
                .unwrap_or(after.len());
            let letter = after[end..].chars().next().unwrap_or(' ');
            rest = after.get(end + letter.len_utf8()..).unwrap_or_default();
            if letter == '%' && end == 0 {
                continue;
            }
            let Some(&arg) = call.args.get(args.len()) else {
                return invalid(
                    call.loc,
                    format!("`printf` has no argument for `%{}{letter}`", &after[..end]),
                );
            };
            args.push(self.convert_format_argument(arg, &after[..end], letter)?);
        }
        let extra = call.args[args.len()..].to_vec();
        let printf = self.build_builtin("printf", Role::Printf, args, Ty::INT, call.loc)?;
        self.sequence_all(extra, printf).map(Some)
    }

    fn find_string_literal(&self, id: ExprId) -> Option<ExprId> {
        match self.tree[self.tree.unconverted(id)].kind {
            ExprKind::Address(text) if matches!(self.tree[text].kind, ExprKind::Str(_)) => {
                Some(text)
            }
            _ => None,
        }
    }

    /// `arg` as the type that the conversion `%{modifiers}{letter}` prints.
    fn convert_format_argument(
        &mut self,
        arg: ExprId,
        modifiers: &str,
        letter: char,
    ) -> Result<ExprId> {
        let conversion = format!("`%{modifiers}{letter}`");
        let (field, sized) =
            modifiers.split_at(modifiers.find(['v', 'h', 'l']).unwrap_or(modifiers.len()));
        let (lanes, length) = sized.strip_prefix('v').map_or((1, sized), lane_count);
        let size = match length {
            "hh" => Some(Scalar::Char),
            "h" => Some(Scalar::Short),
            "hl" if lanes > 1 => Some(Scalar::Int),
            "" if sized.is_empty() => Some(Scalar::Int),
            "l" => Some(Scalar::Long),
            _ => None,
        };
        let mut numbers = field
            .trim_start_matches(['-', '+', ' ', '#'])
            .splitn(2, '.');
        let field_is_valid = numbers.all(|number| {
            number.is_empty()
                || !number.starts_with('+')
                    && number
                        .parse::<u32>()
                        .is_ok_and(|width| width <= MAX_FIELD_WIDTH)
        });
        let (Some(size), true) = (size, field_is_valid) else {
            return needs_unsafe(
                self.tree[arg].loc,
                format!("the conversion {conversion} cannot be checked"),
            );
        };
        let wants_float = match letter {
            's' if sized.is_empty() => {
                return self.find_string_literal(arg).map_or_else(
                    || self.fail_expecting(arg, &format!("a string literal for {conversion}")),
                    Ok,
                );
            }
            'p' if sized.is_empty() && self.tree.types.pointer(self.ty(arg)).is_some() => {
                return Ok(arg);
            }
            'p' => return self.fail_expecting(arg, &format!("a pointer for {conversion}")),
            'c' if sized.is_empty() => false,
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' => false,
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => true,
            _ => {
                return needs_unsafe(
                    self.tree[arg].loc,
                    format!("the conversion {conversion} cannot be checked"),
                );
            }
        };
        match self
            .shape(arg)
            .filter(|&(lane, own)| lane.is_float() == wants_float && own == lanes)
        {
            Some((lane, 1)) if wants_float => self.convert(arg, Ty::of(lane.max(Scalar::Float))),
            Some((_, 1)) => self.convert(arg, Ty::of(size.max(Scalar::Int))),
            Some((lane, _)) if lane.size() == size.size() => Ok(arg),
            _ => self.fail_expecting(arg, &format!("what {conversion} prints")),
        }
    }
}
