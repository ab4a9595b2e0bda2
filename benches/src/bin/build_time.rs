//! What `#[kernel]` adds to a user's debug build, for kernels from one file of 1,000 lines.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use clkern_benches::{Result, measure_interleaved};

const KERNELS: usize = 50;

/// Twenty lines.
const KERNEL: &str = "
kernel void NAME(global float *out, global const Particle *in, local float4 *tile, uint n, float dt) {
    size_t i = get_global_id(0), lane = get_local_id(0), width = get_local_size(0);
    float4 position = in[i].position;
    float4 force = (float4)(0.0f, 0.0f, 0.0f, 0.0f);
    for (uint start = 0; start < n; start += width) {
        tile[lane] = in[start + lane].position;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint j = 0; j < width; j++) {
            float4 offset = tile[j] - position;
            float inverse = rsqrt(dot(offset.xyz, offset.xyz) + SOFTENING);
            force += offset * (tile[j].w * CUBE(inverse));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (in[i].mass > 0.0f) {
        out[i] = length(in[i].velocity + force * dt);
    }
}
";

const HEADER: &str = "
#define SOFTENING 1e-3f
#define CUBE(x) ((x) * (x) * (x))
typedef struct { float4 position, velocity; float mass; } Particle;
";

const PRELUDE: &str = "
pub use clkern::{Buffer, ClType, Float4, Local, kernel};

#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub struct Particle { position: Float4, velocity: Float4, mass: f32 }
";

fn main() -> Result {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .ok_or("no workspace")?;
    let package = &root.join("target/build-time");
    fs::create_dir_all(package.join("src"))?;
    let manifest = format!(
        "[workspace]\n[package]\nname = 'user'\nedition = '2024'\n[dependencies]\nclkern.path = '{}'",
        root.display()
    );
    fs::write(package.join("Cargo.toml"), manifest)?;
    fs::copy(root.join("Cargo.lock"), package.join("Cargo.lock"))?;
    let kernels: String = (0..KERNELS)
        .map(|index| KERNEL.replace("NAME", &format!("step_{index}")))
        .collect();
    fs::write(
        package.join("src/kernels.cl"),
        format!("#include \"particle.h\"{kernels}"),
    )?;
    fs::write(package.join("src/particle.h"), HEADER)?;

    let with = |count| move |_| build(package, count);
    let [none, one, all] =
        measure_interleaved(21, 1, [&mut with(0), &mut with(1), &mut with(KERNELS)])?
            .map(|seconds| seconds * 1e3);
    println!("without kernels: {none:.0} ms");
    println!("the first kernel adds {:.1} ms", one - none);
    println!(
        "each of {} more adds {:.1} ms",
        KERNELS - 1,
        (all - one) / (KERNELS - 1) as f64
    );
    Ok(())
}

/// Compiles a library that declares `count` kernels, from scratch but for its dependencies.
fn build(package: &Path, count: usize) -> Result {
    let mut library = PRELUDE.to_owned();
    for index in 0..count {
        writeln!(library, "#[kernel(file = \"kernels.cl\")]")?;
        writeln!(
            library,
            "pub fn step_{index}(out: &mut Buffer<f32>, input: &Buffer<Particle>, tile: Local<Float4>, n: u32, dt: f32);"
        )?;
    }
    fs::write(package.join("src/lib.rs"), library)?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--quiet"])
        .env("CARGO_INCREMENTAL", "0")
        .current_dir(package);
    if cargo.status()?.success() {
        Ok(())
    } else {
        Err("the build failed".into())
    }
}
