use std::collections::BTreeSet;

use fastrand::Rng;

use super::runs::{Automaton, automaton, closed_runs};
use super::{assert_all_refused, imported, seeds, verdicts};
use crate::harness::assert_has;

fn diagram(lines: &str) -> String {
    format!("stateDiagram-v2\n{}\n", lines.replace(" ~ ", "\n"))
}

#[test]
fn runs_are_those_of_uml() {
    for (lines, expected) in [
        ("[*] --> A ~ A --> B: user clicks ~ B --> [*] ~ A --> [*]: GET /B", &["GET-B", "user-clicks"][..]),
        (
            "[*] --> A: C.open(S) ~ [*] --> B: order.created ~ A --> B ~ B --> [*]",
            &["C.open(S)", "order-created"],
        ),
        (
            "[*] --> A; A --> B: a<br>sentence; B --> C: P.x<br>P.y(Q); C --> [*]",
            &["a-sentence P.x", "a-sentence P.y(Q)"],
        ),
        // With no label, an arrow waits for the frame to end.
        (
            "[*] --> F ~ state F { ~ [*] --> A ~ A --> [*]: a ~ } ~ F --> [*] ~ F --> [*]: stop",
            &["a", "a stop", "stop"],
        ),
        (
            "[*] --> F ~ state F { ~ [*] --> A ~ A --> [*]: a ~ -- ~ [*] --> B ~ B --> [*]: b ~ } ~ F --> [*]",
            &["a b", "b a"],
        ),
        ("state F ~ { ~ [*] --> A: a ~ A --> [*] ~ }", &["a"]),
        (
            "state f <<fork>> ~ state j <<join>> ~ [*] --> f ~ f --> A ~ f --> B: b ~ A --> j: a ~ B --> j ~ j --> [*]: c",
            &["a b c", "b a c"],
        ),
        (
            "state f <<fork>> ~ [*] --> A ~ A --> f: go ~ f --> B ~ f --> C ~ B --> [*]: b ~ C --> [*]: c",
            &["go b c", "go c b"],
        ),
        (
            "state c <<choice>> ~ [*] --> A ~ A --> c ~ c --> [*]: [n < 0] ~ c --> B: [else] ~ B --> [*]: b",
            &["else b", "n-0"],
        ),
        (
            "state F { ~ [*] --> A ~ A --> B: a ~ B --> C: b ~ } ~ B --> [*] ~ C --> [*]: S.closed(C)",
            &["a", "a b S.closed-2(C)"],
        ),
        ("state F { ~ [*] --> A ~ A --> B: a ~ } ~ B --> [*]", &["a"]),
        ("[*] --> closed ~ closed --> open: a ~ open --> [*]", &["a"]),
        ("[*] --> open ~ open --> closed: closed", &["closed-2"]),
        (
            "[*] --> A:::hot ~ A --> B: a ~ classDef closed fill:#f00;color:red ~ class A closed ~ B --> [*]",
            &["a"],
        ),
    ] {
        let theory = imported("d.mmd", &diagram(lines));
        assert_eq!(closed_runs(&theory, 3), expected, "{lines}\n{theory}");
        assert_eq!(verdicts(&theory)["well-defined"], "proved", "{theory}");
    }
}

#[test]
fn declared_variables_give_guards_their_meaning() {
    let theory = imported(
        "d.mmd",
        &diagram(
            "%%\u{a0}anml: var n in 0..2 ~ %% anml: nontheorem terminates: !Gone ~ state c <<choice>> ~ [*] --> Trying ~ \
             Trying --> c: it fails / n := n + 1 ~ c --> Trying: [n < 2] ~ c --> Gone: [else] ~ Gone --> [*]",
        ),
    );
    assert_eq!(closed_runs(&theory, 5), ["it-fails it-fails"]);
    assert_eq!(theory.matches("theorem terminates").count(), 1);
}

#[test]
fn names_and_lines_are_the_diagrams_own() {
    let theory = imported(
        "d.mmd",
        &format!(
            "---\ntitle: Lamp\n---\n{}",
            diagram(
                "state \"Lit up\" as L ~ [*] --> true ~ true : the start ~ true --> L: 2 taps ~ note left of L ~ bright ~ end note"
            )
        ),
    );
    assert_has(
        &theory,
        &[
            "\"Lamp\"",
            "# line 7: true : the start\n# line 8: true --> L: 2 taps\nrule state-true <-> [m2-taps] Lit-up\n",
            "# line 10: bright",
        ],
    );
    assert_eq!(verdicts(&theory)["deadlock-free"], "refuted");
}

#[test]
fn faults_are_refused_at_their_place() {
    assert_all_refused(
        "d.mmd",
        &[
            (&diagram("A --> B"), "1:1", "nothing says where this diagram starts"),
            (
                &diagram("[*] --> A ~ A --> F ~ state F { ~ B --> C ~ }"),
                "3:1",
                "this enters `F`, but nothing says where that starts",
            ),
            (&diagram("[*] --> A ~ A --> B: retry [n < 3]"), "3:10", "`n` is no state and no variable"),
            (&diagram("[*] --> A ~ A --> B: C.go(S) [the boss agrees]"), "3:10", "cannot be translated"),
            (
                &diagram("%% anml: var n in 0..3 ~ [*] --> A ~ A --> B: go [n == 3 && true]"),
                "4:10",
                "cannot be translated",
            ),
            (&diagram("%% anml: var n in 0..3 ~ [*] --> A ~ A --> B: go [n < 3] / beep"), "4:1", "`beep`"),
            (&diagram("%% anml: var n in ~ [*] --> A"), "2:10", "Error"),
            (&diagram("[*] --> A ~ A --> [H]"), "3:7", "history state"),
            (&diagram("state H <<history>> ~ [*] --> H"), "2:7", "`<<history>>` cannot be translated"),
            (
                &diagram("state f <<fork>> ~ [*] --> A ~ A --> f ~ B --> f ~ f --> C"),
                "2:1",
                "the fork `f` cannot be translated",
            ),
            (&diagram("[*] --> A ~ A -> B"), "3:1", "no statement of a state diagram"),
            (&diagram("[*] --> A ~ A---> B"), "3:1", "not the id of a state"),
            (&diagram("[*] --> In progress"), "2:9", "state \"Any text\" as Id"),
            (&diagram("state F { ~ [*] --> A"), "2:9", "never closed"),
            (&diagram("[*] --> A ~ --"), "3:1", "parts the regions of a frame"),
            (&diagram("[*] --> A ~ note left of A ~ A --> B"), "3:1", "close it with `end note`"),
        ],
    );
}

/// A state with its regions. The first state of a region is its start, and the last may be its end.
struct State {
    frame: Option<usize>,
    regions: Vec<Vec<usize>>,
    is_final: bool,
}

struct Arrow {
    from: usize,
    to: usize,
    label: Option<char>,
}

/// State 0 holds the whole diagram.
struct Chart {
    states: Vec<State>,
    arrows: Vec<Arrow>,
}

type Active = BTreeSet<usize>;

/// Later states are no frames, since the comparison of runs is exponential in the regions.
const MOST_FRAMES: usize = 10;

impl Chart {
    fn add_state(&mut self, rng: &mut Rng, frame: Option<usize>, depth: usize) -> usize {
        let own = self.states.len();
        self.states.push(State { frame, regions: Vec::new(), is_final: false });
        let count = if frame.is_none() {
            1
        } else if depth > 0 && own < MOST_FRAMES {
            rng.choice([0, 0, 1, 2]).unwrap()
        } else {
            0
        };
        for _ in 0..count {
            let region =
                Vec::from_iter((0..rng.usize(2..4)).map(|_| self.add_state(rng, Some(own), depth - 1)));
            self.states[region[region.len() - 1]].is_final = rng.usize(..4) > 0;
            self.states[own].regions.push(region);
        }
        own
    }

    fn ancestry(&self, state: usize) -> Vec<usize> {
        std::iter::successors(Some(state), |&it| self.states[it].frame).collect()
    }

    fn written(&self, frame: usize) -> String {
        let region = |region: &Vec<usize>| {
            let state = |&it: &usize| {
                let end = if self.states[it].is_final { format!("s{it} --> [*]\n") } else { String::new() };
                let own = if self.states[it].regions.is_empty() {
                    format!("s{it}\n")
                } else {
                    format!("state s{it} {{\n{}}}\n", self.written(it))
                };
                own + &end
            };
            format!("[*] --> s{}\n{}", region[0], region.iter().map(state).collect::<String>())
        };
        Vec::from_iter(self.states[frame].regions.iter().map(region)).join("--\n")
    }

    fn enter(&self, state: usize, path: &[usize], active: &mut Active) {
        active.insert(state);
        for region in &self.states[state].regions {
            self.enter(*region.iter().find(|it| path.contains(it)).unwrap_or(&region[0]), path, active);
        }
    }

    fn has_ended(&self, state: usize, active: &Active) -> bool {
        let regions = &self.states[state].regions;
        let has_ended = |&it: &usize| self.states[it].is_final && self.has_ended(it, active);
        let has_ends = state == 0 || regions.iter().flatten().any(|&it| self.states[it].is_final);
        active.contains(&state) && (!has_ends || regions.iter().all(|region| region.iter().any(has_ended)))
    }

    fn steps(&self, active: &Active) -> Vec<(Option<String>, Active)> {
        let is_enabled = |it: &&Arrow| {
            if it.label.is_some() { active.contains(&it.from) } else { self.has_ended(it.from, active) }
        };
        let step = |Arrow { from, to, label }: &Arrow| {
            let (old, new) = (self.ancestry(*from), self.ancestry(*to));
            let mut regions = old[1..].iter().flat_map(|&frame| &self.states[frame].regions);
            let scope = regions
                .find(|it| [&old, &new].iter().all(|path| it.iter().any(|state| path.contains(state))))
                .unwrap();
            let mut next: Active = active
                .iter()
                .copied()
                .filter(|&it| !self.ancestry(it).iter().any(|it| scope.contains(it)))
                .collect();
            self.enter(*scope.iter().find(|it| new.contains(it)).unwrap(), &new, &mut next);
            (label.map(String::from), next)
        };
        self.arrows.iter().filter(is_enabled).map(step).collect()
    }
}

#[test]
fn random_charts_have_the_runs_of_their_configurations() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let mut chart = Chart { states: Vec::new(), arrows: Vec::new() };
        chart.add_state(rng, None, 3);
        let count = chart.states.len();
        for _ in 0..2 * count {
            let from = rng.usize(1..count);
            let to = if rng.bool() { (from + 1).min(count - 1) } else { rng.usize(1..count) };
            chart.arrows.push(Arrow { from, to, label: (rng.usize(..6) > 0).then(|| rng.char('a'..='z')) });
        }
        let arrows = chart.arrows.iter().map(|it| {
            format!(
                "s{} --> s{}{}\n",
                it.from,
                it.to,
                it.label.map_or(String::new(), |label| format!(": {label}"))
            )
        });
        let text = diagram(&(chart.written(0) + &arrows.collect::<String>()));
        let (theory, mut start) = (imported("d.mmd", &text), Active::new());
        chart.enter(0, &[], &mut start);
        Automaton::explored(start, |it| chart.steps(it), |it| chart.has_ended(0, it))
            .assert_same_runs(&automaton(&theory), &format!("{text}\n{theory}"));
    }
}
