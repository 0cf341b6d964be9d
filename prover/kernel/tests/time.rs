//! Linear time: what the rules accept of lassos, of unrolling and of tails, beside near misses.

mod common;

use anml_kernel::{Cut, Formula, Move, Program, ProgramNode, Regression, Step, Tail, Temporal, Terms};
use common::{Bench, branch, making};

const TRUE: Formula = Formula::TRUE;

/// The positions of the moves of a [`Lamp`].
const ON: u32 = 0;
const OFF: u32 = 1;
const FINISH: u32 = 2;

/// Until it is `over`, a lamp goes `on` and `off`. It can `finish` only while it is `lit`.
struct Lamp {
    s: Bench,
    lit: Formula,
    over: Formula,
    off: Program,
    finish: Program,
}

impl Lamp {
    fn new() -> Self {
        let mut terms = Terms::default();
        let [lit, over] = ["lit", "over"].map(|name| terms.atom(name));
        let [on, off, finish] = ["on", "off", "finish"].map(|name| terms.action(name));
        let [dark, shining] = [!lit, lit].map(|it| terms.and([it, !over]));
        let moves =
            vec![making(on, dark, &[lit]), making(off, shining, &[!lit]), making(finish, shining, &[over])];
        Self { s: Bench::plain(terms, &[lit, over], moves), lit, over, off, finish }
    }

    fn is_possible(&mut self, action: Program) -> Formula {
        self.s.terms.diamond(action, TRUE)
    }

    fn weakly_fair(&mut self, action: Program) -> Formula {
        let (is_possible, is_taken) = (self.is_possible(action), self.s.terms.does(action));
        let is_not_waiting = self.s.terms.any([!is_possible, is_taken]);
        self.s.terms.recurrently(is_not_waiting)
    }

    fn strongly_fair(&mut self, action: Program) -> Formula {
        let both = [self.is_possible(action), self.s.terms.does(action)];
        let [asked, served] = both.map(|it| self.s.terms.recurrently(it));
        self.s.terms.any([!asked, served])
    }

    /// Of the runs that are `fair`, and that go on while they can, each gets to `over`.
    fn finishes(&mut self, fair: Formula) -> Formula {
        let step = self.s.terms.program(ProgramNode::Step);
        let (progress, body) = (self.weakly_fair(step), self.s.terms.finally(self.over));
        let fair = self.s.terms.all([progress, fair]);
        every_run(&mut self.s, fair, body)
    }
}

fn every_run(s: &mut Bench, fair: Formula, body: Formula) -> Formula {
    s.terms.temporal(Temporal::EveryRun { fair, body })
}

/// No `fair` run goes on for ever.
fn ends(s: &mut Bench, fair: Formula) -> Formula {
    let step = s.terms.program(ProgramNode::Step);
    let goes_on = s.terms.does(step);
    let for_ever = s.terms.globally(goes_on);
    every_run(s, fair, !for_ever)
}

/// The lemma of an argument about a tail, whose duties are met by a look at every state. It must be true.
fn argues(s: &mut Bench, formula: Formula, cuts: &[Cut]) -> Option<Vec<Formula>> {
    let system = s.system();
    let rules = &mut Regression::new(&system, &|| false);
    let mut duties = Vec::new();
    // What the rule refuses outright has no duties, and is still put to the kernel.
    if let Ok(mut tail) = Tail::new(rules, &mut s.terms, formula) {
        for &cut in cuts {
            let Ok(more) = tail.duties(rules, &mut s.terms, cut) else { break };
            duties.extend(more);
            if tail.learn(rules, &mut s.terms, cut).is_err() {
                break;
            }
        }
    }
    let is_broken = s.terms.any(duties);
    let proof =
        [s.by_states(!is_broken), vec![Step::Tail { formula, cuts: cuts.into(), premise: 1 }]].concat();
    let clause = s.gives(&proof)?;
    let whole = s.terms.any(clause.clone());
    assert!(s.holds(whole));
    Some(clause)
}

#[test]
fn strong_fairness_forces_what_weak_fairness_does_not() {
    let mut lamp = Lamp::new();
    let [weak, strong] = [lamp.weakly_fair(lamp.finish), lamp.strongly_fair(lamp.finish)];
    let claims = [TRUE, weak, strong].map(|fair| lamp.finishes(fair));
    assert_eq!(claims.map(|claim| lamp.s.holds(claim)), [false, false, true]);
}

#[test]
fn the_operators_speak_of_one_run_until_they_start_afresh() {
    let Lamp { mut s, lit, .. } = Lamp::new();
    let [stays_lit, often_dark] = [s.terms.globally(lit), s.terms.recurrently(!lit)];
    let settles = s.terms.finally(stays_lit);
    let either = s.terms.any([settles, often_dark]);
    let [together, one, other] = [either, settles, often_dark].map(|body| every_run(&mut s, TRUE, body));
    let apart = s.terms.any([one, other]);
    assert!(s.holds(together) && !s.holds(apart));
}

#[test]
fn a_formula_about_a_run_has_no_value_in_a_state() {
    let Lamp { mut s, lit, off, .. } = Lamp::new();
    for bare in [s.terms.does(off), s.terms.finally(lit), s.terms.temporal(Temporal::Next(lit))] {
        let boxed = s.terms.boxed(off, bare);
        let inside = every_run(&mut s, TRUE, boxed);
        assert!(s.space().holds(bare, 0).is_err());
        assert!(!s.walks(bare, &[]) && !s.walks(!bare, &[]) && !s.walks(bare, &[0]));
        assert!(!s.holds(inside) && !s.holds(!inside));
    }
}

#[test]
fn a_lasso_must_be_a_run_and_fair_and_deny_the_body() {
    let mut lamp = Lamp::new();
    let [weak, strong] = [lamp.weakly_fair(lamp.finish), lamp.strongly_fair(lamp.finish)];
    let [weakly, strongly] = [weak, strong].map(|fair| lamp.finishes(fair));
    let s = &mut lamp.s;
    assert!(s.walks(weakly, &[0, ON, OFF]) && s.walks(weakly, &[1, ON, OFF, ON]));
    for (formula, path, why) in [
        (strongly, &[0, ON, OFF][..], "the loop is unfair"),
        (weakly, &[1, ON, OFF], "the loop does not close"),
        (weakly, &[0, ON, ON], "that move is not possible"),
        (weakly, &[0, ON, 3], "there is no such move"),
        (weakly, &[3, ON, OFF], "the loop starts past the end"),
        (weakly, &[1, ON], "the run may not end there"),
        (weakly, &[2, ON, FINISH], "the body holds"),
        (!weakly, &[0, ON, OFF], "one run does not deny that there is one"),
    ] {
        assert!(!s.walks(formula, path), "{why}");
    }
}

#[test]
fn a_run_that_has_ended_keeps_its_state_and_makes_no_move() {
    let Lamp { mut s, over, finish, .. } = Lamp::new();
    let finishing = s.terms.does(finish);
    let [often, stays] = [s.terms.recurrently(finishing), s.terms.globally(over)];
    let [once, at_last] = [finishing, stays].map(|it| s.terms.finally(it));
    let denied = [often, !often, once, !once, at_last, !at_last].map(|body| {
        let formula = every_run(&mut s, TRUE, body);
        s.walks(formula, &[2, ON, FINISH])
    });
    assert_eq!(denied, [true, false, false, true, false, true]);
}

#[test]
fn the_end_of_a_loop_is_followed_by_its_start() {
    let Lamp { mut s, lit, .. } = Lamp::new();
    let next_lit = s.terms.temporal(Temporal::Next(lit));
    let relights = s.terms.any([lit, next_lit]);
    let [always_relights, often_dark] = [s.terms.globally(relights), s.terms.recurrently(!lit)];
    for body in [always_relights, often_dark] {
        let [formula, opposite] = [body, !body].map(|body| every_run(&mut s, TRUE, body));
        assert!(!s.walks(formula, &[1, ON, OFF, ON]) && s.walks(opposite, &[1, ON, OFF, ON]));
    }
}

#[test]
fn what_is_unrolled_holds_only_if_the_claim_does() {
    let mut lamp = Lamp::new();
    let [weak, strong] = [lamp.weakly_fair(lamp.finish), lamp.strongly_fair(lamp.finish)];
    let may_stop_anywhere = lamp.s.terms.finally(lamp.over);
    let may_stop_anywhere = every_run(&mut lamp.s, strong, may_stop_anywhere);
    for (claim, holds) in
        [(lamp.finishes(weak), false), (lamp.finishes(strong), true), (may_stop_anywhere, false)]
    {
        let clause = lamp.s.gives(&[Step::Unroll(claim)]).unwrap();
        assert_eq!(clause[1], claim);
        assert_eq!(lamp.s.holds(!clause[0]), holds);
        assert_eq!(lamp.s.gives(&[Step::Unroll(!claim)]), None);
    }
    assert_eq!(lamp.s.gives(&[Step::Unroll(lamp.lit)]), None);
}

#[test]
fn a_tail_is_narrowed_only_by_cuts_whose_duties_are_met() {
    let mut lamp = Lamp::new();
    let [weak, strong] = [lamp.weakly_fair(lamp.finish), lamp.strongly_fair(lamp.finish)];
    let Lamp { mut s, lit, over, .. } = lamp;
    let [weakly, strongly] = [weak, strong].map(|fair| ends(&mut s, fair));
    let [settle, no_finish, starve] = [Cut::Steady(!over), Cut::Never(FINISH), Cut::Starved(strong)];
    // Nothing undoes `over`, so the tail never finishes. Then it is never lit, and so cannot go on.
    let argument = [settle, no_finish, starve, Cut::Never(OFF), Cut::Steady(!lit), Cut::Absurd];
    assert_eq!(argues(&mut s, strongly, &argument), Some(vec![strongly]));
    for at in [0, 2, 4, 5] {
        let shorter = [&argument[..at], &argument[at + 1..]].concat();
        assert_eq!(argues(&mut s, strongly, &shorter), None, "without cut {at}");
    }
    for (formula, cuts, why) in [
        (weakly, &argument[..], "the run need not be strongly fair"),
        (weakly, &[settle, Cut::Starved(weak), Cut::Absurd], "`finish` is not always possible"),
        (strongly, &[starve, Cut::Steady(!lit), Cut::Absurd], "`finish` may still be made"),
        (weakly, &[settle, Cut::Never(OFF), Cut::Steady(!lit), Cut::Absurd], "`off` may be made"),
        (weakly, &[settle, Cut::Steady(lit), Cut::Steady(!lit), Cut::Absurd], "`on` makes it true"),
        (weakly, &[Cut::Never(3), Cut::Absurd], "there is no such move"),
        (!strongly, &argument, "that is no claim about every run"),
    ] {
        assert_eq!(argues(&mut s, formula, cuts), None, "{why}");
    }
    let unfounded =
        [Step::Join(TRUE), Step::Tail { formula: weakly, cuts: [Cut::Absurd].into(), premise: 0 }];
    assert_eq!(s.gives(&unfounded), None);
}

#[test]
fn only_a_run_that_goes_on_for_ever_has_a_tail() {
    let Lamp { mut s, over, .. } = Lamp::new();
    let body = s.terms.finally(over);
    let may_end = every_run(&mut s, TRUE, body);
    assert_eq!(argues(&mut s, may_end, &[Cut::Halts]), None);
    assert_eq!(argues(&mut s, may_end, &[Cut::Assume(over), Cut::Absurd]), None);
}

#[test]
fn what_an_argument_assumes_stays_in_its_lemma() {
    let Lamp { mut s, over, off, .. } = Lamp::new();
    let (formula, halts) = (ends(&mut s, TRUE), s.halts());
    assert_eq!(argues(&mut s, formula, &[Cut::Halts]), Some(vec![!halts, formula]));
    let clause = argues(&mut s, formula, &[Cut::Assume(over), Cut::Absurd]).unwrap();
    assert!(clause.len() == 2 && !s.holds(!clause[0]));
    let going_off = s.terms.does(off);
    assert_eq!(argues(&mut s, formula, &[Cut::Assume(going_off), Cut::Halts]), None);
}

#[test]
fn a_supposition_must_last_and_is_undone_when_it_is_absurd() {
    let mut lamp = Lamp::new();
    let (can_go_off, going_off) = (lamp.is_possible(lamp.off), lamp.s.terms.does(lamp.off));
    let Lamp { mut s, lit, over, .. } = lamp;
    let formula = ends(&mut s, TRUE);
    assert!(argues(&mut s, formula, &[Cut::Suppose(over), Cut::Absurd, Cut::Halts]).is_some());
    assert_eq!(argues(&mut s, formula, &[Cut::Suppose(over), Cut::Absurd]), None, "the other case is left");
    assert_eq!(argues(&mut s, formula, &[Cut::Suppose(over), Cut::Absurd, Cut::Absurd]), None);
    let forgotten =
        [Cut::Suppose(over), Cut::Never(ON), Cut::Never(OFF), Cut::Never(FINISH), Cut::Absurd, Cut::Absurd];
    assert_eq!(argues(&mut s, formula, &forgotten), None, "what was learnt held only in that case");
    for fleeting in [lit, can_go_off, going_off] {
        for cut in [Cut::Suppose(fleeting), Cut::Steady(fleeting)] {
            assert_eq!(argues(&mut s, formula, &[cut, Cut::Halts]), None, "{cut:?}");
        }
    }
}

#[test]
fn a_move_with_a_choice_may_take_either_branch_in_the_tail() {
    let mut terms = Terms::default();
    let (over, toss) = (terms.atom("over"), terms.action("toss"));
    let choices = vec![vec![branch(TRUE, &[over]), branch(TRUE, &[])]];
    let mut s = Bench::plain(terms, &[over], vec![Move { choices, ..making(toss, !over, &[]) }]);
    let formula = ends(&mut s, TRUE);
    assert_eq!(argues(&mut s, formula, &[Cut::Steady(!over), Cut::Absurd]), None);
    assert_eq!(argues(&mut s, formula, &[Cut::Steady(over), Cut::Halts]), None);
    assert!(s.walks(formula, &[0, 0, 1]) && !s.walks(formula, &[0, 0, 0]));
}
