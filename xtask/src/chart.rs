//! `cargo xtask chart`: draws every benchmark cell as a dot, in one band for each size of input.

use crate::project::Project;
use anyhow::{Context, Result};
use std::fmt::Write;

const FIGURES: &str = "docs/benchmarks.csv";
const CHART: &str = "docs/benchmarks.svg";

/// Each band's name, and the binary logarithm of its longest input.
const BANDS: [(&str, u32); 5] = [("1K", 13), ("128K", 18), ("1M", 22), ("16M", 25), ("256M", usize::BITS)];
/// A ratio outside these is drawn at the edge.
const RATIOS: [f64; 6] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
const LEFT: f64 = 110.0;
const TOP: f64 = 44.0;
const OCTAVE: f64 = 124.0;
const BAND: f64 = 56.0;

pub fn run(project: &Project) -> Result<()> {
    Ok(project.shell.write_file(CHART, draw(&project.shell.read_file(FIGURES)?)?)?)
}

fn draw(csv: &str) -> Result<String> {
    let x = |ratio: f64| LEFT + OCTAVE * (ratio.clamp(RATIOS[0], RATIOS[5]) / RATIOS[0]).log2();
    let bottom = TOP + BAND * BANDS.len() as f64;
    let mut svg = String::from(concat!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="770" height="356" font-family="sans-serif" font-size="14">"#,
        "\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n",
        "<text x=\"16\" y=\"26\">CUB's wall time over warpfold's. Each dot is a cell; orange ones are over 2% slower.</text>\n"
    ));
    for ratio in RATIOS {
        let (x, colour) = (x(ratio), if ratio == 1.0 { "black" } else { "lightgray" });
        writeln!(svg, r#"<path d="M{x} {TOP}V{bottom}" stroke="{colour}"/>"#)?;
        let more = if ratio == RATIOS[5] { "+" } else { "" };
        writeln!(svg, r#"<text x="{x}" y="{}" text-anchor="middle">{ratio}×{more}</text>"#, bottom + 20.0)?;
    }
    for (band, (name, _)) in BANDS.iter().enumerate() {
        writeln!(svg, r#"<text x="16" y="{}">{name} items</text>"#, TOP + BAND * (band as f64 + 0.6))?;
    }
    for (index, line) in csv.lines().skip(1).filter(|line| !line.starts_with("empty_kernel")).enumerate() {
        let (band, ratio) = cell(line).with_context(|| format!("{FIGURES} has a line that is no cell: {line}"))?;
        // Multiples of the golden ratio spread the dots evenly down their band.
        let y = TOP + BAND * (band as f64 + 0.15 + 0.7 * (index as f64 * 0.618_034).fract());
        let colour = if ratio * 1.02 < 1.0 { "#d55e00" } else { "#0072b2" };
        writeln!(svg, r#"<circle cx="{:.1}" cy="{y:.1}" r="2.5" fill="{colour}" opacity=".6"/>"#, x(ratio))?;
    }
    Ok(svg + "</svg>\n")
}

/// A line's band, and the peer's wall time over ours.
fn cell(line: &str) -> Option<(usize, f64)> {
    let [_, len, _, _, _, ours, peer, ..] = line.split(',').collect::<Vec<_>>()[..] else { return None };
    let log2 = len.parse::<usize>().ok()?.checked_ilog2()?;
    Some((BANDS.iter().position(|&(_, most)| log2 <= most)?, peer.parse::<f64>().ok()? / ours.parse::<f64>().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_has_its_band_and_its_wall_time_ratio() {
        assert_eq!(cell("sum_i32,1048573,1,1,1,4.0,10.0,gpu,3.5.0"), Some((2, 2.5)));
        assert_eq!(cell("sum_i32,1024,1,1"), None);
    }

    #[test]
    fn the_chart_shows_the_current_figures() {
        let drawn = draw(include_str!("../../docs/benchmarks.csv")).unwrap();
        assert!(drawn == include_str!("../../docs/benchmarks.svg"), "run `cargo xtask chart`");
    }
}
