//! Draws the README's chart from the summary in docs/performance.md.
//!
//! Usage: `chart > docs/speed.svg`

use std::fmt::Write;
use std::fs;

use clkern_benches::Result;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/performance.md");
const WIDTH: f64 = 860.0;
const LABELS: f64 = 400.0;
const LONGEST: f64 = 400.0;
const TOP: f64 = 44.0;
const ROW: f64 = 40.0;

struct Bar {
    work: String,
    baseline: String,
    speed: f64,
}

fn main() -> Result {
    print!("{}", render_chart()?);
    Ok(())
}

fn render_chart() -> Result<String> {
    draw_bars(&parse_summary(&fs::read_to_string(PAGE)?)?)
}

/// The rows of the page's first table.
fn parse_summary(page: &str) -> Result<Vec<Bar>> {
    let is_row = |line: &&str| line.starts_with('|');
    let table = page
        .lines()
        .skip_while(|line| !is_row(line))
        .take_while(is_row);
    let bars = table.skip(2).map(|row| {
        let text = row
            .replace('`', "")
            .replace('&', "&amp;")
            .replace('<', "&lt;");
        let cells: Vec<_> = text.split('|').map(str::trim).collect();
        let [_, work, baseline, speed, ..] = cells[..] else {
            return Err(format!("too few columns in: {row}").into());
        };
        Ok(Bar {
            work: work.to_owned(),
            baseline: baseline.to_owned(),
            speed: speed.trim_end_matches('×').parse()?,
        })
    });
    bars.collect()
}

fn draw_bars(bars: &[Bar]) -> Result<String> {
    let unit = LONGEST / bars.iter().map(|bar| bar.speed).fold(1.0, f64::max);
    let bottom = TOP + ROW * bars.len() as f64;
    let (height, text_end, level) = (bottom + 28.0, LABELS - 12.0, LABELS + unit);
    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="14">
<rect width="100%" height="100%" rx="6" fill="white"/>
<text x="{LABELS}" y="26" font-weight="bold">How many times as fast clkern is, on an H100</text>"#
    )?;
    for (
        row,
        Bar {
            work,
            baseline,
            speed,
        },
    ) in (0_u32..).zip(bars)
    {
        let (y, length) = (TOP + ROW * f64::from(row), speed * unit);
        let end = length.max(unit) + LABELS + 6.0;
        writeln!(
            svg,
            r#"<g transform="translate(0 {y})">
  <text x="{text_end}" y="15" text-anchor="end">{work}</text>
  <text x="{text_end}" y="31" text-anchor="end" font-size="12" fill="dimgray">beside {baseline}</text>
  <rect x="{LABELS}" y="6" width="{length:.1}" height="24" fill="steelblue"/>
  <text x="{end:.1}" y="23">{speed}×</text>
</g>"#
        )?;
    }
    writeln!(
        svg,
        r#"<path d="M {level:.1} {TOP} V {bottom}" stroke="black" stroke-dasharray="3 3"/>
<text x="{level:.1}" y="{bottom}" dy="16" text-anchor="middle" font-size="12">the same speed</text>
</svg>"#
    )?;
    Ok(svg)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_chart_shows_the_current_summary() {
        let drawn = super::fs::read_to_string(super::PAGE.replace("performance.md", "speed.svg"));
        assert!(
            drawn.unwrap() == super::render_chart().unwrap(),
            "run: cargo run -p clkern-benches --bin chart > docs/speed.svg"
        );
    }
}
