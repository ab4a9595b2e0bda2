//! Image functions.

use super::{Builder, Call};
use crate::tree::{ExprId, Result, Role, Ty, TypeKind, needs_unsafe};
use crate::{ImageAccess, ImageShape, Pixels, Scalar};

impl ImageShape {
    /// The functions that give the extent along each coordinate.
    pub(crate) fn extent_functions(self) -> &'static [&'static str] {
        match self {
            Self::Image1d | Self::Image1dBuffer => &["get_image_width"],
            Self::Image1dArray => &["get_image_width", "get_image_array_size"],
            Self::Image2d => &["get_image_width", "get_image_height"],
            Self::Image2dArray => &[
                "get_image_width",
                "get_image_height",
                "get_image_array_size",
            ],
            Self::Image3d => &["get_image_width", "get_image_height", "get_image_depth"],
        }
    }
}

impl Builder<'_> {
    pub(super) fn build_image_call(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        let (pixels, lane) = match call
            .name
            .strip_prefix("read_image")
            .or(call.name.strip_prefix("write_image"))
        {
            Some("f") => (Pixels::Float, Scalar::Float),
            Some("h") => (Pixels::Float, Scalar::Half),
            Some("i") => (Pixels::Signed, Scalar::Int),
            Some("ui") => (Pixels::Unsigned, Scalar::UInt),
            _ => return self.build_image_query(call),
        };
        if call.args.len() > 3 {
            return needs_unsafe(call.loc, "mipmaps cannot be checked");
        }
        let writes = call.name.starts_with("write");
        call.check_argument_count(2 + usize::from(writes), 3)?;
        let (image, samples) = (call.args[0], !writes && call.args.len() == 3);
        let (shape, access) = self.resolve_image_argument(image)?;
        let pixel = self.tree.types.shaped(lane, 4);
        match access {
            ImageAccess::ReadOnly if writes => {
                return self.fail_expecting(image, "a `write_only` or `read_write` image");
            }
            ImageAccess::WriteOnly if !writes => {
                return self.fail_expecting(image, "a `read_only` or `read_write` image");
            }
            ImageAccess::ReadWrite if samples => {
                return self.fail_expecting(image, "a `read_only` image, since a sampler is given");
            }
            _ => {}
        }
        let mut args = vec![image];
        if samples {
            let sampler = self.tree.types.intern(TypeKind::Sampler);
            args.push(self.convert_for_assignment(call.args[1], sampler)?);
        }
        let given = call.args[args.len()];
        let is_float = samples && self.shape(given).is_some_and(|shape| shape.0.is_float());
        let lanes = shape.extent_functions().len().next_power_of_two() as u8;
        let coordinates = self
            .tree
            .types
            .shaped(if is_float { Scalar::Float } else { Scalar::Int }, lanes);
        args.push(self.convert_for_assignment(given, coordinates)?);
        if writes {
            args.push(self.convert_for_assignment(call.args[2], pixel)?);
            return self.finish_call(call, Role::WriteImage(pixels), args, Ty::VOID);
        }
        self.finish_call(call, Role::ReadImage(pixels), args, pixel)
    }

    fn resolve_image_argument(&self, image: ExprId) -> Result<(ImageShape, ImageAccess)> {
        match (self.tree.types[self.ty(image)], &self.tree[image].kind) {
            (TypeKind::Image(shape, access), crate::tree::ExprKind::Var(_)) => Ok((shape, access)),
            _ => self.fail_expecting(image, "an image parameter"),
        }
    }

    fn build_image_query(&mut self, call: &Call<'_>) -> Result<Option<ExprId>> {
        let Some(
            what @ ("width" | "height" | "depth" | "array_size" | "dim" | "channel_order"
            | "channel_data_type"),
        ) = call.name.strip_prefix("get_image_")
        else {
            return Ok(None);
        };
        let [image] = call.expect_arguments()?;
        let (shape, _) = self.resolve_image_argument(image)?;
        let coordinate = shape
            .extent_functions()
            .iter()
            .position(|function| *function == call.name);
        let (role, ty) = match (what, coordinate, shape) {
            ("array_size", Some(coordinate), _) => {
                (Role::ImageExtent(coordinate as u8), self.size_type())
            }
            (_, Some(coordinate), _) => (Role::ImageExtent(coordinate as u8), Ty::INT),
            ("dim", _, ImageShape::Image2d | ImageShape::Image2dArray) => {
                (Role::Pure, self.tree.types.shaped(Scalar::Int, 2))
            }
            ("dim", _, ImageShape::Image3d) => (Role::Pure, self.tree.types.shaped(Scalar::Int, 4)),
            ("channel_order" | "channel_data_type", ..) => (Role::Pure, Ty::INT),
            _ => return self.fail_expecting(image, &format!("an image that has a {what}")),
        };
        self.finish_call(call, role, vec![image], ty)
    }
}
