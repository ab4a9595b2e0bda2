//! The race prover's precision and soundness on common idioms, and on small mutations of them.

use clkern_frontend::{
    AccessKind, ArgFact, CheckSet, Checked, DataRace, Geometry, Headers, Input, RaceCheckSet,
    RaceReason, RaceVerdict, Target, Unit,
};

/// 1,024 work-items in groups of 64.
const LINE: Geometry = Geometry {
    global: [1024, 1, 1],
    local: [64, 1, 1],
};
const PLANE: Geometry = Geometry {
    global: [64, 48, 1],
    local: [8, 8, 1],
};

const PRELUDE: &str = "
    #define i ((int)get_global_id(0))
    #define gy ((int)get_global_id(1))
    #define lid ((int)get_local_id(0))
    #define ly ((int)get_local_id(1))
    #define group ((int)get_group_id(0))
    #define size ((int)get_local_size(0))
    #define sync barrier(CLK_LOCAL_MEM_FENCE)
    #define sync_global barrier(CLK_GLOBAL_MEM_FENCE)
    #define TILE local int t[256];
    typedef struct { int key; short parts[2]; } Item;
    void store(global int *to, int index) { to[index] = i; }
    int reduce(local int *t) {
        for (int s = size / 2; s > 0; s >>= 1) { sync; if (lid < s) t[lid] += t[lid + s]; }
        sync;
        return t[0];
    }";

fn build_kernel_for(target: &Target, body: &str) -> Checked {
    let source = format!(
        "{PRELUDE}\nkernel void k(global int *a, global const int *data, int n, int r) {{\n{body}\n}}"
    );
    let input = Input {
        path: "k.cl".into(),
        text: source.into_bytes().into(),
        ..Input::default()
    };
    Unit::parse(&input, target, &mut Headers::default())
        .and_then(|unit| unit.check(0))
        .unwrap_or_else(|error| panic!("{error}"))
}

fn build_kernel(body: &str) -> Checked {
    build_kernel_for(&Target::common(), body)
}

fn check_launch(
    kernel: &Checked,
    geometry: &Geometry,
    n: i32,
    r: i32,
) -> Result<RaceCheckSet, Box<DataRace>> {
    let memory = ArgFact::Memory {
        bytes: 1 << 24,
        align: 16,
    };
    let args = [
        memory,
        memory,
        ArgFact::Value(&n.to_ne_bytes()),
        ArgFact::Value(&r.to_ne_bytes()),
    ];
    kernel.check_races(geometry, &args)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Proved,
    Unproved,
    Race,
}

fn classify(result: Result<RaceCheckSet, Box<DataRace>>) -> Outcome {
    match result {
        Ok(RaceCheckSet::NONE) => Outcome::Proved,
        Ok(_) => Outcome::Unproved,
        Err(_) => Outcome::Race,
    }
}

/// Launches each body with `n` = 60 and `r` = 4. In a body, `«left|right»` is `left` if `is_mutated` is false.
fn assert_outcomes(geometry: &Geometry, bodies: &[&str], is_mutated: bool, expected: Outcome) {
    let get_mismatch = |body: &&str| {
        let parts =
            body.split(['«', '»'])
                .enumerate()
                .map(|(index, part)| match part.split_once('|') {
                    Some((original, mutation)) if index % 2 == 1 => {
                        if is_mutated {
                            mutation
                        } else {
                            original
                        }
                    }
                    _ => part,
                });
        let body: String = parts.collect();
        let actual = classify(check_launch(&build_kernel(&body), geometry, 60, 4));
        (actual != expected).then(|| format!("{actual:?}, not {expected:?}: {body}\n"))
    };
    let mismatches: String = bodies.iter().filter_map(get_mismatch).collect();
    assert!(mismatches.is_empty(), "{mismatches}");
}

fn assert_proved_until_mutated(geometry: &Geometry, bodies: &[&str]) {
    assert_outcomes(geometry, bodies, false, Outcome::Proved);
    assert_outcomes(geometry, bodies, true, Outcome::Race);
}

#[test]
fn global_idioms_are_proved_and_their_mutations_race() {
    assert_proved_until_mutated(
        &LINE,
        &[
            "a[«i|0»] += data[i];",
            "a[i] = a[«i|i + 1»];",
            "a[«i|i / 2»] = i;",
            "a[i % «1024|1000»] += 1;",
            "if (i < n) a[i] = a[i + n«| - 1»];",
            "for (int k = 0; k «<|<=» r; k++) a[i * r + k] += k;",
            "for (int k = 0; k < r; k++) if (i «<|<=» n) a[k * n + i] += k;",
            "for (int j = i; j < 100 * n; j += get_global_size(0)«| - 1») a[j] += j;",
            "for (int j = lid; j «<|<=» n * r; j += size) a[group * n * r + j] += j;",
            "global int *p = a + «3|2» * i; *p++ = 1; *p++ = 2; *p = 3;",
            "store(a + 1, 2 * i); store(a«| + 1», 2 * i + «0|2»);",
            "if (lid «==|<=» 0«| + 1») a[group] += 1;",
            "if (i < n * r) a[i % r * «n|r» + i / r] += 1;",
            "int low = i & (r - 1), j = 2 * i - low; a[j] += a[j + r«| + 1»]; a[j + r] = 0;",
            "int j = i ^ r; if (j «>|!=» i) { int x = a[i]; a[i] = a[j]; a[j] = x; }",
            "((global «uchar|ushort» *)((global uchar *)a + (i«| & ~1»)))[0] += 1;",
            "global int2 *v = (global int2 *)a; if (i & 1) v[i / 2].x += 1; else v[i / 2].«y|x» += 1;",
            "global Item *v = (global Item *)a; if (i & 1) v[i / 2].parts[0] += 1; else v[i / 2].parts[«1|0»] += 1;",
            "vstore3(vload3(0, a + «3|2» * i), 0, a + «3|2» * i);",
            "«atomic_inc(a + i % 7)|a[i % 7]++»;",
            "atomic_inc(a); if (i == 5) a[«1|0»] = 0;",
            "a[0] = «n|i»;",
            "((global float *)a)[0] = «1.5f|i * 1.5f»;",
            "if (r «!=|==» 4) a[0] += 1;",
            "a[i] = i; «sync_global|sync»; if (lid) a[1024 + i] = a[i - 1];",
            "a[i] = i; sync_global; if («lid|i») a[1024 + i] = a[i - 1];",
            "switch (r) { case 4: a[«i|0»]++; break; default: a[0]++; }",
        ],
    );
    assert_proved_until_mutated(
        &PLANE,
        &[
            "a[gy * «get_global_size(0)|0» + i] += 1;",
            "if (i «<|<=» n) a[gy * n + i] += 1;",
            "if (i >= 1 && gy >= 1 && i < n - 1) a[gy * n + i] += a[«gy|(gy - 1)» * n + i];",
            "int2 at = (int2)(i, gy); if (at.x < n) a[at.y * «n|r» + at.x] += 1;",
            "if (i < n && gy < n && gy «<=|!=» i) a[gy * n + i] = a[i * n + gy] = i;",
            "a[i] = «data[i]|gy»;",
        ],
    );
}

#[test]
fn local_idioms_are_proved_and_their_mutations_race() {
    assert_proved_until_mutated(
        &LINE,
        &[
            "TILE t[lid] = i; «sync|»; a[i] = t[63 - lid];",
            "TILE t[lid] = i; «sync|sync_global»; a[i] = t[63 - lid];",
            "local int total; if (lid == 0) total = i; «sync|»; a[i] = total;",
            "TILE t[lid] = i; a[i] = reduce(t); «sync|»; t[lid] = 0;",
            "TILE t[lid] = i; for (int s = 32; s > 0; s /= 2) { «sync|»; if (lid < s) t[lid] += t[lid + s]; }",
            "TILE t[lid] = i; for (int s = n; s > 0; s -= 7) { sync; if (lid «<|<=» s) t[lid] += t[lid + s]; }",
            "TILE for (int s = 1; s < size; s *= 2) { sync; if («lid % (2 * s) == 0|lid < 32») t[lid] += t[lid + s]; }",
            "TILE for (int s = 1; s < size; s *= 2) { sync; int j = «2 * |»s * lid; if (j < size) t[j] += t[j + s]; }",
            "TILE for (int s = 1; s < size; s *= 2) { sync; int x = lid >= s ? t[lid - s] : 0; «sync|»; t[lid] += x; }",
            "TILE int to = 0; for (int k = 0; k < n; k++) { «to = 1 - to|»; t[to * 64 + lid] = t[(1 - to) * «64|0» + 63 - lid]; sync; }",
            "TILE for (int k = 0; k < n; k++) { t[lid] = k; sync; a[i] += t[k]; «sync|»; }",
            "TILE for (int k = 0; k < n; k++) { t[lid] = k; sync; a[i] += t[k]; «|if (k == 2) continue;» sync; }",
            "TILE for (int k = 0; k < n; k++) { sync; if (lid == k) t[0] += 1; } «sync|»; a[i] = t[0];",
            "TILE for (int run = 2; run <= size; run *= 2) for (int d = run / 2; d > 0; d /= 2) {
             «sync|»; int j = lid ^ d; if (j > lid) { int x = t[lid]; t[lid] = t[j]; t[j] = x; } }",
            "TILE for (int j = lid; j < 256; j += size) t[j] = 0; «sync|»; atomic_inc(t + (i * 7 & 255));",
        ],
    );
    assert_proved_until_mutated(
        &PLANE,
        &[
            "local int t[8][9]; t[ly][lid] = i; «sync|»; a[gy * 64 + i] = t[lid][ly];",
            "local int t[10][10]; t[ly + 1][lid + 1] = i; if (ly == 0) t[«0|2»][lid + 1] = -1;",
        ],
    );
}

#[test]
fn a_race_that_depends_on_data_is_neither_proved_nor_reported() {
    assert_outcomes(
        &LINE,
        &[
            "a[data[i]] = i;",
            "a[0] = data[i];",
            "if (data[i]) a[0] += 1;",
            "if (data[i]) return; a[0] += 1;",
            "for (int j = 0; j < data[i]; j++) a[j] += 1;",
            "int j = 0; if (data[i]) j = i; a[j] += 1;",
            "int j = 0, *p = &j; *p = i; a[j] += 1;",
            "for (int j = 0; j < 4; j++) { if (data[i]) break; a[j] += 1; }",
            "if (data[i]) goto done; a[0] += 1; done:;",
            "TILE t[lid] = i; if (data[0]) sync; a[i] = t[0];",
            "while (atomic_cmpxchg(a, 0, 1)); a[1] += 1; atomic_xchg(a, 0);",
            "TILE t[lid] = i; a[i] = t[1] + reduce(t);",
            // The access out of bounds is the error to report.
            "a[-1] = 0; a[0] += 1;",
        ],
        false,
        Outcome::Unproved,
    );
}

#[test]
fn a_race_after_data_dependent_code_is_reported() {
    assert_outcomes(
        &LINE,
        &[
            "int sum = 0; for (int j = 0; j < data[i]; j++) sum += j; a[0] += sum;",
            "int sum = 0; for (int j = 0; j < 1000 * n; j++) sum += j; a[0] += sum;",
            "TILE if (data[0]) sync; t[lid] = i; a[i] = t[0];",
        ],
        false,
        Outcome::Race,
    );
}

#[test]
fn a_witness_names_the_object_the_index_the_work_items_and_the_lines() {
    let kernel = build_kernel("if (i == 3) a[7] = 1;\nif (i == 64) a[0] = a[7];");
    let race = check_launch(&kernel, &LINE, 0, 0).unwrap_err();
    let [write, read] = &race.accesses;
    assert_eq!((&*race.object, race.index), ("a", 7));
    assert_eq!(
        (write.kind, write.work_item),
        (AccessKind::Write, [3, 0, 0])
    );
    assert_eq!((read.kind, read.work_item), (AccessKind::Read, [64, 0, 0]));
    assert_eq!(write.position.line + 1, read.position.line);
}

#[test]
fn a_cached_result_serves_only_the_launches_that_it_holds_for() {
    let kernel = build_kernel("if (i < n) a[i * r] += 1;");
    // More distinct launches than the cache has entries.
    for n in 2..200 {
        assert_eq!(
            classify(check_launch(&kernel, &LINE, n, n)),
            Outcome::Proved
        );
        assert_eq!(classify(check_launch(&kernel, &LINE, n, 0)), Outcome::Race);
        assert_eq!(
            classify(check_launch(&kernel, &LINE, 1, 0)),
            Outcome::Proved
        );
        assert_eq!(classify(check_launch(&kernel, &PLANE, n, 1)), Outcome::Race);
    }
    assert!(kernel.relevant_params().contains(3));
}

#[test]
fn only_the_accesses_of_an_unproved_pair_are_unproved() {
    let mut kernel = build_kernel("TILE t[lid] = i; sync; t[data[i]] = t[0]; a[i] = 0;");
    let get_verdicts = |kernel: &Checked| -> Vec<_> {
        let checks = check_launch(kernel, &LINE, 0, 0).unwrap();
        kernel
            .explain_with_races(CheckSet::ALL, checks)
            .into_iter()
            .filter(|(report, _)| report.object != "data")
            .map(|(_, verdict)| verdict)
            .collect()
    };
    let (free, unproved) = (
        RaceVerdict::RaceFree,
        RaceVerdict::Unproved(RaceReason::DataDependentIndex),
    );
    assert_eq!(get_verdicts(&kernel), [free, unproved, unproved, free]);
    kernel.allow_races("t");
    let allowed = RaceVerdict::Allowed;
    assert_eq!(get_verdicts(&kernel), [allowed, allowed, allowed, free]);
}

#[test]
fn lock_step_code_is_accepted_only_within_a_warp_of_a_gpu() {
    let get_outcome = |is_cpu, qualifier: &str, lane_count| {
        let body = format!(
            "TILE t[lid] = i; sync; {qualifier} local int *v = t;
             if (lid < {lane_count}) {{ v[lid] += v[lid + 32]; v[lid] += v[lid + 16]; v[lid] += v[lid + 1]; }}
             if (lid == 0) a[group] = t[0];"
        );
        let target = Target {
            is_cpu,
            ..Target::common()
        };
        classify(check_launch(&build_kernel_for(&target, &body), &LINE, 0, 0))
    };
    assert_eq!(get_outcome(false, "volatile", 32), Outcome::Proved);
    assert_eq!(get_outcome(true, "volatile", 32), Outcome::Race);
    assert_eq!(get_outcome(false, "", 32), Outcome::Race);
    assert_eq!(get_outcome(false, "volatile", 64), Outcome::Race);
}
