//! The example under Open MPI, with all its ranks on this machine.

use std::process::Command;

#[path = "../../../tests/common/oclgrind.rs"]
#[expect(dead_code, reason = "this suite uses a part")]
mod oclgrind;

/// Ranks that communicate through shared memory, however few cores there are.
fn heat(ranks: u32, side: u32, steps: u32) -> Command {
    let mut command = Command::new("mpirun");
    command
        .args(["--allow-run-as-root", "--timeout", "300"])
        .args(["--oversubscribe", "--bind-to", "none"])
        .args(["--mca", "oob_tcp_if_include", "lo"])
        .args(["--mca", "pml", "ob1", "--mca", "btl", "self,vader"])
        .args(["-n", &ranks.to_string(), env!("CARGO_BIN_EXE_heat")])
        .args([side, steps].map(|number| number.to_string()));
    command
}

#[test]
fn one_two_and_four_ranks_agree() {
    let [one, two, four] = [1, 2, 4].map(|ranks| {
        // 101 rows divide among no ranks evenly.
        let output = heat(ranks, 101, 50)
            .env("POCL_DEVICES", "pthread pthread")
            .output();
        let output = output.expect("mpirun should be installed");
        assert!(output.status.success(), "{output:?}");
        let text = String::from_utf8(output.stdout).unwrap();
        assert_eq!(text.matches("has rows").count(), ranks as usize, "{text}");
        text.lines()
            .find(|line| line.starts_with("checksum"))
            .unwrap()
            .to_owned()
    });
    assert_eq!([&two, &four], [&one; 2]);
}

#[test]
fn oclgrind_finds_nothing() {
    let text = oclgrind::runs_cleanly(&mut heat(2, 13, 3));
    assert!(
        text.contains("Oclgrind") && text.contains("checksum"),
        "{text}"
    );
}
