//! JITDO from the outside: real nodes on loopback, with a secret in a temporary folder.

mod harness;
mod intruders;

use std::path::Path;

use harness::{Home, compile, output_of};
use shujit::engine::ENGINES;

/// Runs one of the programs in `java/`, which starts its own nodes with the same flags.
fn passes(flags: &[&str], program: &[&str]) {
    let (home, node_flags) = (Home::new(), format!("-Dnode.flags={}", flags.join(" ")));
    let mut command = home.program();
    assert_eq!(output_of(command.args(flags).arg(node_flags).args(program)), "passed\n", "{flags:?}");
}

#[test]
fn values_and_threads_cross_nodes_on_every_engine() {
    for engine in ENGINES {
        passes(&[&engine.flag()], &["Values"]);
        passes(&[&engine.flag()], &["Threads"]);
    }
}

#[test]
fn values_survive_collections_anywhere() {
    passes(&["-Xstress:gc=500"], &["Values"]);
}

#[test]
fn bulk_operations_are_one_message_on_one_connection() {
    passes(&[], &["Bulk"]);
}

macro_rules! scenarios {
    ($($test:ident: $program:literal $scenario:literal,)*) => {$(
        #[test]
        fn $test() {
            passes(&["-Xmx96m"], &[$program, $scenario]);
        }
    )*};
}

scenarios! {
    a_killed_node_is_named: "Failures" "killed",
    a_stopped_node_times_out_and_a_slow_call_does_not: "Failures" "stopped",
    a_call_whose_reply_is_damaged_runs_once: "Failures" "corrupted",
    a_killed_holder_leaves_no_lock: "Failures" "killedHolder",
    a_stopped_holder_leaves_no_lock: "Failures" "stoppedHolder",
    an_idle_node_never_wakes: "Failures" "idle",
    remote_garbage_is_collected: "Lifetimes" "garbage",
    dead_proxies_do_not_fill_a_heap: "Lifetimes" "pressure",
    a_reference_outlives_the_node_that_handed_it_on: "Lifetimes" "handedOn",
    a_node_that_cannot_be_reached_is_relayed: "Lifetimes" "relayed",
}

#[test]
fn versions_stay_apart_and_shared_objects_agree() {
    let home = Home::new();
    let [one, two] =
        ["one", "two"].map(|version| compile(version, &["versions/shared", &format!("versions/{version}")]));
    // The node's own class path must not matter.
    let node = home.start_node(&["-cp", one.to_str().unwrap()]);
    let run =
        |classes: &Path, job| output_of(home.shujit().arg("-cp").arg(classes).args(["Client", &node.address, job]));
    assert_eq!([&one, &two, &one].map(|classes| run(classes, "greet")), ["one 1\n", "two 1\n", "one 1\n"]);
    assert_eq!(run(&one, "open"), "opened\n");
    assert_eq!(run(&two, "use"), "[bank] 12 true refused: -1 audited\n");
    assert_eq!(run(&one, "use"), "[bank] 24 true refused: -1 audited\n");
}

#[test]
fn a_program_can_be_the_server() {
    let (home, classes) = (Home::new(), compile("server", &["versions/shared", "versions/one"]));
    let server = harness::Node::start(home.shujit().arg("-cp").arg(&classes).args(["Client", "127.0.0.1:0", "serve"]));
    let used = output_of(home.shujit().arg("-cp").arg(&classes).args(["Client", &server.address, "use"]));
    assert_eq!(used, "[bank] 12 true refused: -1 audited\n");
}

#[test]
fn the_tutorial_multiplies_matrices_from_source() {
    let (home, root) = (Home::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let nodes = [(); 3].map(|()| home.start_node(&[]));
    let mut command = home.shujit();
    command
        .arg(root.join("classes/examples/MatrixProduct.java"))
        .arg("50")
        .args(nodes.iter().map(|node| &node.address));
    assert_eq!(output_of(&mut command), "3 nodes agree with one VM: true\n");
}

#[test]
fn a_node_explains_why_it_cannot_start() {
    let home = Home::new();
    let taken = home.start_node(&[]);
    assert!(taken.address.starts_with("127.0.0.1:"));
    let cases: [(&[&str], &str); 4] = [
        (&["jitdo.Node", "--listen", &taken.address], "cannot listen on 127.0.0.1:"),
        (&["jitdo.Node", "--listen", "nowhere"], "expected HOST:PORT"),
        (&["jitdo.Node", "--port"], "usage:"),
        (&["-Djitdo.timeout=soon", "jitdo.Node"], "jitdo.timeout must be seconds"),
    ];
    for (words, reason) in cases {
        let error = harness::error_of(home.shujit().args(words));
        assert!(error.starts_with("error: ") && error.contains(reason), "{error}");
    }
}
