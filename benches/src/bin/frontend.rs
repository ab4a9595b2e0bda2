//! `clkern check` beside `clang-15 -fsyntax-only`, and how its time and memory grow.
//!
//! Usage: `frontend CLKERN [-DNAME=VALUE]... FILE...`. Memory is measured by GNU `time`.

use std::process::{Command, Stdio};
use std::{env, fs};

use clkern_benches::{Result, measure_interleaved};

const CLANG: &str = "-fsyntax-only -x cl -cl-std=CL1.2 -target spir64 -w";

/// Copies of this, with a number for each `@`, make the large sources.
const PART: &str = "
#define TILE_@ 16
#define AT_@(image, u, v) (image)[clamp(v, 0, size.y - 1) * size.x + clamp(u, 0, size.x - 1)]
typedef struct { float4 weights; int radius; } Filter_@;

/* The weighted mean around one pixel. */
float4 mean_@(global const float4 *image, int2 size, int2 at, Filter_@ filter) {
    float4 sum = 0;
    for (int y = -filter.radius; y <= filter.radius; y++)
        for (int x = -filter.radius; x <= filter.radius; x++)
            sum = mad(AT_@(image, at.x + x, at.y + y), filter.weights, sum);
    return sum / (float)((2 * filter.radius + 1) * (2 * filter.radius + 1));
}

kernel void blur_@(global float4 *out, global const float4 *in, int2 size, Filter_@ filter) {
    local float4 tile[TILE_@][TILE_@ + 1];
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = mean_@(in, size, at, filter);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (at.x >= size.x || at.y >= size.y)
        return;
    out[at.y * size.x + at.x] = fmax(tile[x][y].zyxw, (float4)(0.0f));
}
";

fn main() -> Result {
    let mut args = env::args().skip(1);
    let clkern = args
        .next()
        .ok_or("usage: frontend CLKERN [-DNAME=VALUE]... FILE...")?;
    let (defines, files): (Vec<_>, Vec<_>) = args.partition(|arg| arg.starts_with("-D"));
    let checker = |file: &str| build_command(&clkern, ["check", file], &defines);
    let clang = |file: &str| build_command("clang-15", CLANG.split(' ').chain([file]), &defines);

    let (mut count, mut totals) = (0, [0.0; 2]);
    for file in &files {
        if clang(file).status()?.success() {
            let times = measure_interleaved(
                5,
                1,
                [
                    &mut make_candidate(checker(file)),
                    &mut make_candidate(clang(file)),
                ],
            )?;
            totals = [totals[0] + times[0], totals[1] + times[1]];
            count += 1;
        }
    }
    let [ours, theirs] = totals.map(|seconds| seconds * 1e3);
    println!(
        "{count} files: clkern {ours:.0} ms, clang {theirs:.0} ms, {:.1} times less\n",
        theirs / ours
    );

    println!("| Lines | Kernels | `clkern check` | Peak memory | clang | Peak memory |");
    let path = env::temp_dir().join(format!("clkern-frontend-{}.cl", std::process::id()));
    let file = &*path.to_string_lossy();
    for copies in [1700, 5100, 17_000] {
        let text: String = (0..copies)
            .map(|copy| PART.replace('@', &copy.to_string()))
            .collect();
        fs::write(file, &text)?;
        let [ours, theirs] = measure_interleaved(
            3,
            1,
            [
                &mut make_candidate(checker(file)),
                &mut make_candidate(clang(file)),
            ],
        )?
        .map(|seconds| seconds * 1e3);
        let (lines, our_peak, their_peak) = (
            text.lines().count(),
            measure_peak_mib(&checker(file))?,
            measure_peak_mib(&clang(file))?,
        );
        println!(
            "| {lines} | {copies} | {ours:.0} ms | {our_peak} MiB | {theirs:.0} ms | {their_peak} MiB |"
        );
    }
    Ok(fs::remove_file(file)?)
}

fn build_command<'a>(
    program: &str,
    args: impl IntoIterator<Item = &'a str>,
    defines: &[String],
) -> Command {
    let mut command = Command::new(program);
    command
        .args(args)
        .args(defines)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

fn make_candidate(mut command: Command) -> impl FnMut(usize) -> Result {
    move |repeats| {
        (0..repeats).try_for_each(|_| match command.status()? {
            status if status.success() => Ok(()),
            status => Err(format!("{command:?} failed: {status}").into()),
        })
    }
}

fn measure_peak_mib(command: &Command) -> Result<u64> {
    let mut timed = Command::new("time");
    timed
        .arg("--format=%M")
        .arg(command.get_program())
        .args(command.get_args());
    let report = timed.stdout(Stdio::null()).output()?.stderr;
    Ok(String::from_utf8(report)?.trim().parse::<u64>()? / 1024)
}
