//! Seeded random protocols and rankings, against the ranks worked out for every set of states.

use anml_elaborate::{Options, Origin, Theory, read_theory};
use anml_syntax::Sources;
use fastrand::Rng;

use crate::tactic::replay::{first_goal, interact};
use crate::{Limits, Unknown, Verdict};

const STATES: [&str; 4] = ["p", "q", "r", "closed"];

/// A bit for each of `STATES`.
type State = u8;

/// A bit for each `State`.
type Set = u16;

fn members(set: Set) -> impl Iterator<Item = State> {
    (0..16).filter(move |state| set >> state & 1 == 1)
}

fn set_of(holds: impl Fn(State) -> bool) -> Set {
    (0..16).filter(|&state| holds(state)).map(|state| 1 << state).sum()
}

fn literals(written: State, values: State) -> String {
    let literal = |at: usize| format!("{}{}", if values >> at & 1 == 1 { "" } else { "!" }, STATES[at]);
    Vec::from_iter((0..4).filter(|at| written >> at & 1 == 1).map(literal)).join(" & ")
}

fn formula(set: Set) -> String {
    let cases: Vec<String> = members(set).map(|state| literals(15, state)).collect();
    if cases.is_empty() { "p & !p".to_owned() } else { cases.join(" | ") }
}

struct Rule {
    guard: Set,
    program: &'static str,
    written: State,
    values: State,
}

impl Rule {
    fn after(&self, state: State) -> State {
        state & !self.written | self.values & self.written
    }
}

struct Case {
    ranks: Vec<Vec<Set>>,
    rules: Vec<Rule>,
}

impl Case {
    /// Most guards allow only moves that lower the rank.
    fn new(random: &mut Rng) -> Self {
        let rank =
            |random: &mut Rng| (0..random.u32(1..4)).map(|_| random.u16(..) & random.u16(..)).collect();
        let mut case =
            Self { ranks: (0..random.u32(1..4)).map(|_| rank(random)).collect(), rules: Vec::new() };
        for _ in 0..random.u32(2..12) {
            let program = random.choice(["a", "b", "a + b", "a; b", "(a; b); a", "a; (b + a; a)"]).unwrap();
            let mut rule = Rule { guard: 0, program, written: random.u8(1..16), values: random.u8(..16) };
            let stray: Set = if random.u32(..8) == 0 { 1 << random.u32(..16) } else { 0 };
            rule.guard = set_of(|state| case.lowers(&rule, state)) | stray;
            case.rules.push(rule);
        }
        case
    }

    fn lowers(&self, rule: &Rule, state: State) -> bool {
        let depths = |state: State| -> Vec<usize> {
            let depth =
                |levels: &Vec<Set>| levels.iter().take_while(|&level| level >> state & 1 == 0).count();
            self.ranks.iter().map(depth).collect()
        };
        depths(rule.after(state)) > depths(state)
    }

    /// For each move that is possible, whether it lowers the rank or leads into `awaited`.
    fn progress(&self, state: State, awaited: Set) -> Vec<bool> {
        let possible = self.rules.iter().filter(|rule| rule.guard >> state & 1 == 1);
        possible.map(|rule| self.lowers(rule, state) || awaited >> rule.after(state) & 1 == 1).collect()
    }

    fn system(&self) -> String {
        let rule = |Rule { guard, program, written, values }: &Rule| {
            format!("rule {} -> [{program}] ({})\n", formula(*guard), literals(*written, *values))
        };
        format!(
            "actions a, b states {}\n{}",
            STATES.join(", "),
            String::from_iter(self.rules.iter().map(rule))
        )
    }

    fn tactic(&self) -> String {
        let rank = |levels: &Vec<Set>| Vec::from_iter(levels.iter().map(|&level| formula(level))).join(", ");
        format!("rank({})", Vec::from_iter(self.ranks.iter().map(rank)).join(") then ("))
    }
}

fn read(text: String) -> Theory {
    let origin = Origin::Text { name: "t".to_owned(), text: text.clone() };
    read_theory(&mut Sources::default(), &origin, &Options { keeps_notation: true, ..Options::default() })
        .unwrap_or_else(|bad| panic!("{bad:?}\n{text}"))
}

fn is_proved(text: String) -> bool {
    let theory = read(text.clone());
    match crate::check(&theory, &theory.claims[0], Limits::default()).verdict {
        Verdict::Proved(..) => true,
        Verdict::Refuted(..) | Verdict::Unknown(Unknown::Script(_)) => false,
        other => panic!("{other:?}\n{text}"),
    }
}

#[test]
fn a_ranking_is_accepted_just_if_it_falls() {
    let mut random = Rng::with_seed(13);
    let mut outcomes = [[0; 2]; 3];
    for _ in 0..150 {
        let case = Case::new(&mut random);
        let is_stuck = |state: State| !case.progress(state, 0).contains(&true);
        let awaited: Set = set_of(is_stuck) & !(u16::from(random.bool()) << random.u32(..16));
        let waiting = || members(!awaited).map(|state| case.progress(state, awaited));
        let claims = [
            ("halts(step)".to_owned(), members(!0).all(|state| !case.progress(state, 0).contains(&false))),
            (
                format!("eventually({})", formula(awaited)),
                waiting().all(|it| !it.is_empty() && !it.contains(&false)),
            ),
            (format!("<step*>({})", formula(awaited)), waiting().all(|it| it.contains(&true))),
        ];
        for (kind, (claim, falls)) in claims.into_iter().enumerate() {
            let text = format!("{}theorem {claim} by {{ {} }}", case.system(), case.tactic());
            assert_eq!(is_proved(text.clone()), falls, "{text}");
            outcomes[kind][usize::from(falls)] += 1;
        }
    }
    assert!(outcomes.as_flattened().iter().all(|&count| count >= 10), "{outcomes:?}");
}

#[test]
fn a_small_protocol_has_advice_just_for_true_claims_and_it_can_be_typed_back() {
    let mut random = Rng::with_seed(14);
    let mut advised = 0;
    for _ in 0..80 {
        let case = Case::new(&mut random);
        let (from, to) =
            (literals(random.u8(1..16), random.u8(..)), formula(random.u16(..) | random.u16(..)));
        for claim in ["halts(step)", "can-close", &to, &format!("{from} -> eventually({to})")] {
            let text = format!("{}theorem {claim}", case.system());
            let theory = read(text.clone());
            let advice = interact(&theory, Limits::default(), |runner| {
                let goal = runner.open(first_goal(&theory.claims[0]));
                runner.advised_tactics(&goal).unwrap()
            });
            assert_eq!(advice.is_some(), is_proved(text.clone()), "{text}");
            if let Some(advice) = advice {
                let text = format!("{text} by {{ {} }}", advice.tactics);
                assert!(is_proved(text.clone()), "{text}");
                advised += 1;
            }
        }
    }
    assert!(advised > 100, "{advised}");
}
