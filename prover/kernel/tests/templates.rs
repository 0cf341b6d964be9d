//! Arguments about a system at every size. A wrong one must leave a duty that some state fails, since that has no
//! refutation.

use anml_kernel::Rejection;
use anml_kernel::parametric::Member::{Bound, Named, Parameter, Place};
use anml_kernel::parametric::{
    Argument, Command, Constraint, Count, Cut, Cycle, Ending, Instance, Member, Plan, Predicate, Predicates,
    Problem, Property, Reason, Stage, Steps, Template, Threshold, Valuation,
};

const YES: Predicate = Predicate::TRUE;
const NO: Predicate = Predicate::FALSE;
const ASKING: usize = 0;
const INSIDE: usize = 1;
const ENTERING: usize = 0;
const LEAVING: usize = 1;

/// Each member asks, enters while nobody is inside, and leaves. The commands are in that order.
struct Lock {
    table: Predicates,
    template: Template,
}

impl Lock {
    /// Without `again`, all ask at first and never after that.
    fn new(again: bool, is_strong: bool) -> Self {
        let mut table = Predicates::default();
        let [asking, inside] = [(); 2].map(|()| {
            let bit = table.declare_bit(1);
            (table.bit(bit, &[Parameter(0)]), table.bit_at_places(bit))
        });
        let (own, taken) = (table.same(Place(0), Parameter(0)), table.exists([Place(0)], inside.1));
        let command = |guard, writes: &[(usize, Predicate)]| Command {
            parameters: 1,
            guard,
            writes: writes.iter().copied().collect(),
        };
        let idle = if again { table.all([!asking.0, !inside.0]) } else { NO };
        let entered = [(ASKING, table.all([asking.1, !own])), (INSIDE, table.any([inside.1, own]))];
        let commands = vec![
            command(idle, &[(ASKING, table.any([asking.1, own]))]),
            command(table.all([asking.0, !taken]), &entered),
            command(inside.0, &[(INSIDE, table.all([inside.1, !own]))]),
        ];
        let constraints = vec![
            Constraint { is_strong, takes: vec![NO, own, NO] },
            Constraint { is_strong: false, takes: vec![NO, NO, own] },
        ];
        Self { table, template: Template { first: vec![!again, false], commands, constraints } }
    }

    fn at(&mut self, bit: usize, member: Member) -> Predicate {
        self.table.bit(bit, &[member])
    }

    fn at_least(&mut self, number: i64, bit: usize) -> Predicate {
        let body = self.at(bit, Bound(0));
        self.table.at_least(Count { threshold: Threshold::new(0, number, 1).unwrap(), body })
    }

    fn problem(&self, goal: &Property) -> Problem {
        Problem { template: self.template.clone(), goal: goal.clone() }
    }

    fn cycle(&self, within: Predicate, ending: Ending) -> Property {
        let steps = Steps { within, ..Steps::all(&self.template) };
        Property::Always(Cycle { steps, ending }, Property::Holds(YES).into())
    }

    /// Tells whether no duty holds in any state of up to three members.
    fn accepts(&mut self, goal: &Property, plans: &[Plan], reasons: &[Reason]) -> Result<bool, Rejection> {
        let argument = Argument { plans: plans.to_vec(), reasons: reasons.to_vec() };
        let duties = self.problem(goal).duties(&mut self.table, &argument)?;
        let members = [Named(0), Named(1), Parameter(0), Place(0)];
        for at in (1..=3).map(|size| Instance::new(&self.table, size).unwrap()) {
            for (bits, choice) in (0..1 << at.length()).flat_map(|bits| (0..81).map(move |it| (bits, it))) {
                let state = Vec::from_iter((0..at.length()).map(|it| bits >> it & 1 == 1));
                let mut valuation = Valuation::default();
                (0..)
                    .zip(members)
                    .for_each(|(digit, it)| valuation.set(it, choice / 3u32.pow(digit) % at.size()));
                if duties.iter().any(|&duty| at.holds(&self.table, &state, &mut valuation, duty)) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn holds_at(&mut self, goal: &Property, size: u32) -> bool {
        self.problem(goal).prove_at(&mut self.table, size, &|| false).unwrap().is_some()
    }
}

fn by(invariants: &[Predicate], cuts: &[(Predicate, Option<usize>)]) -> Reason {
    let cuts = cuts.iter().map(|&(condition, helpful)| Cut { condition, helpful });
    Reason { invariants: invariants.to_vec(), cuts: cuts.collect() }
}

fn nothing() -> Reason {
    Reason::default()
}

#[track_caller]
fn assert_malformed(result: Result<bool, Rejection>) {
    assert!(matches!(result, Err(Rejection::Malformed(_))), "{result:?}");
}

#[test]
fn an_invariant_holds_at_first_is_kept_and_gives_the_goal() {
    let mut lock = Lock::new(true, true);
    let (one, two, three) = (lock.at_least(1, INSIDE), lock.at_least(2, INSIDE), lock.at_least(3, INSIDE));
    let exclusive = Property::Holds(!two);
    assert_eq!(lock.accepts(&exclusive, &[], &[by(&[!two], &[])]), Ok(true));
    for wrong in [NO, !one, !three, YES] {
        assert_eq!(lock.accepts(&exclusive, &[], &[by(&[wrong], &[])]), Ok(false));
    }
    // It is kept in groups of two.
    let crowd = lock.at_least(3, ASKING);
    assert_eq!(lock.accepts(&Property::Holds(!crowd), &[], &[by(&[!crowd], &[])]), Ok(false));
}

#[test]
fn an_invariant_is_about_the_state_and_the_named_members() {
    let mut lock = Lock::new(true, true);
    for member in [Parameter(0), Place(0), Bound(0)] {
        let outside = !lock.at(INSIDE, member);
        assert_malformed(lock.accepts(&Property::Holds(YES), &[], &[by(&[outside], &[])]));
    }
    // The member that moves may be the named one.
    let outside = !lock.at(INSIDE, Named(0));
    assert_eq!(lock.accepts(&Property::Holds(outside), &[], &[by(&[outside], &[])]), Ok(false));
}

#[test]
fn each_location_needs_a_reason_and_each_duty_a_refutation() {
    let mut lock = Lock::new(false, true);
    let ends = lock.cycle(YES, Ending::Always);
    assert_malformed(lock.accepts(&ends, &[], &[nothing()]));
    assert_malformed(lock.accepts(&ends, &[], &[]));
    let argument = Argument { plans: Vec::new(), reasons: vec![nothing(); 2] };
    assert_malformed(lock.problem(&ends).prove(&mut lock.table, 1, &argument, &[], &|| false).map(|_| true));
}

#[test]
fn what_holds_after_a_move_is_not_assumed_before_it() {
    let mut lock = Lock::new(true, true);
    let (one, two) = (lock.at_least(1, INSIDE), lock.at_least(2, INSIDE));
    let after = |takes: [Predicate; 3]| {
        Property::After(Steps { within: YES, takes: takes.into() }, Property::Holds(!one).into())
    };
    let reasons = [by(&[!two], &[]), by(&[!one], &[])];
    assert_eq!(lock.accepts(&after([NO, NO, YES]), &[], &reasons), Ok(true));
    assert_eq!(lock.accepts(&after([NO, NO, YES]), &[], &[nothing(), by(&[!one], &[])]), Ok(false));
    assert_eq!(lock.accepts(&after([YES, NO, YES]), &[], &reasons), Ok(false));
    assert_eq!(lock.accepts(&after([NO, YES, NO]), &[], &[by(&[!two], &[]), by(&[NO], &[])]), Ok(false));
}

#[test]
fn cuts_come_in_order_and_leave_no_move() {
    let mut lock = Lock::new(false, true);
    let (asking, inside) = ((lock.at(ASKING, Place(0)), None), (lock.at(INSIDE, Place(0)), None));
    let ends = lock.cycle(YES, Ending::Always);
    assert_eq!(lock.accepts(&ends, &[], &[nothing(), by(&[], &[asking, inside])]), Ok(true));
    // The third is about one member only, and the fourth sees only the last to enter.
    let (named, anyone) = ((lock.at(ASKING, Named(0)), None), (lock.at_least(1, ASKING), None));
    for wrong in [&[inside, asking][..], &[asking], &[named, inside], &[anyone, inside], &[(YES, None)], &[]]
    {
        assert_eq!(lock.accepts(&ends, &[], &[nothing(), by(&[], wrong)]), Ok(false));
    }
    for member in [Parameter(0), Bound(0), Place(9)] {
        let cut = (lock.at(ASKING, member), None);
        assert_malformed(lock.accepts(&ends, &[], &[nothing(), by(&[], &[cut])]));
    }
    // Cuts of the first location prove nothing of another.
    assert_eq!(lock.accepts(&ends, &[], &[by(&[], &[asking, inside]), nothing()]), Ok(false));
}

#[test]
fn a_rank_that_another_move_raises_is_no_rank() {
    let mut lock = Lock::new(true, true);
    let (asking, inside) = (lock.at(ASKING, Place(0)), lock.at(INSIDE, Place(0)));
    let ends = lock.cycle(YES, Ending::Always);
    let cuts = [(!asking, None), (asking, None), (inside, None)];
    assert_eq!(lock.accepts(&ends, &[], &[nothing(), by(&[], &cuts)]), Ok(false));
}

/// No fair run leaves the named member asking for ever.
fn is_served(is_strong: bool, ending: Ending, helpful: usize) -> Result<bool, Rejection> {
    let mut lock = Lock::new(true, is_strong);
    let (waits, is_named) = (lock.at(ASKING, Named(0)), lock.table.same(Named(0), Place(0)));
    let (asking, inside) = (lock.at(ASKING, Place(0)), lock.at(INSIDE, Place(0)));
    let cuts = [(is_named, Some(helpful)), (!asking, None), (inside, None)];
    let goal = lock.cycle(waits, ending);
    lock.accepts(&goal, &[], &[nothing(), by(&[], &cuts)])
}

#[test]
fn only_strong_fairness_helps_a_move_that_comes_and_goes() {
    assert_eq!(is_served(true, Ending::Fairly, ENTERING), Ok(true));
    assert_eq!(is_served(false, Ending::Fairly, ENTERING), Ok(false));
    assert_eq!(is_served(true, Ending::Fairly, LEAVING), Ok(false));
    assert_malformed(is_served(true, Ending::Fairly, 2));
    assert_malformed(is_served(true, Ending::Always, ENTERING));
}

#[test]
fn a_helpful_move_must_lower_the_rank_or_leave() {
    let mut lock = Lock::new(true, true);
    let (inside, is_named) = (lock.at(INSIDE, Named(0)), lock.table.same(Named(0), Place(0)));
    let leaves = lock.cycle(inside, Ending::Fairly);
    assert_eq!(lock.accepts(&leaves, &[], &[nothing(), by(&[], &[(is_named, Some(LEAVING))])]), Ok(true));
    let ends = lock.cycle(YES, Ending::Fairly);
    let cuts = [(YES, Some(ENTERING)), (YES, Some(LEAVING))];
    assert_eq!(lock.accepts(&ends, &[], &[nothing(), by(&[], &cuts[..1])]), Ok(false));
    assert_eq!(lock.accepts(&ends, &[], &[nothing(), by(&[], &cuts)]), Ok(false));
}

#[test]
fn a_plan_never_lacks_a_move_ends_and_arrives() {
    let mut lock = Lock::new(true, true);
    let (taken, inside) = (lock.at_least(1, INSIDE), (lock.at(INSIDE, Place(0)), None));
    let all = Steps::all(&lock.template);
    let frees = Property::Reaches(all.clone(), !taken);
    let stage = |takes: [Predicate; 3], until| vec![vec![Stage { takes: takes.into(), until }]];
    let (leave, reasons) = (stage([NO, NO, YES], Some(!taken)), [nothing(), by(&[], &[inside])]);
    assert_eq!(lock.accepts(&frees, &leave, &reasons), Ok(true));
    // These get stuck, stop too soon, and take one move where there may be none.
    for wrong in [stage([NO; 3], Some(!taken)), stage([NO, NO, YES], Some(YES)), stage([NO, NO, YES], None)] {
        assert_eq!(lock.accepts(&frees, &wrong, &reasons), Ok(false));
    }
    assert_eq!(lock.accepts(&frees, &[Vec::new()], &[nothing()]), Ok(false));
    // This one goes on for ever, and fairness does not choose the moves of a plan.
    let endless = stage([YES; 3], Some(NO));
    assert_eq!(lock.accepts(&Property::Reaches(all.clone(), NO), &endless, &reasons), Ok(false));
    assert_malformed(lock.accepts(&frees, &endless, &[nothing(), by(&[], &[(YES, Some(LEAVING))])]));
    // The claim does not allow these moves.
    for steps in [Steps { takes: vec![YES, YES, NO], ..all.clone() }, Steps { within: !taken, ..all }] {
        assert_eq!(lock.accepts(&Property::Reaches(steps, !taken), &leave, &reasons), Ok(false));
    }
    assert_malformed(lock.accepts(&frees, &[], &reasons));
    assert_malformed(lock.accepts(&frees, &[vec![Stage { takes: vec![YES], until: None }]], &reasons));
    let (of_move, of_second) = (lock.at(INSIDE, Parameter(0)), lock.at(INSIDE, Parameter(1)));
    assert_malformed(lock.accepts(&frees, &stage([NO, NO, YES], Some(of_move)), &reasons));
    assert_malformed(lock.accepts(&frees, &stage([NO, NO, of_second], None), &reasons));
}

#[test]
fn listing_up_to_order_finds_the_size_at_which_a_claim_fails() {
    let mut lock = Lock::new(true, true);
    let (two, crowd) = (lock.at_least(2, INSIDE), lock.at_least(41, ASKING));
    assert!(lock.holds_at(&Property::Holds(!two), 60));
    assert!(lock.holds_at(&Property::Holds(!crowd), 40) && !lock.holds_at(&Property::Holds(!crowd), 41));
    assert_malformed(
        lock.problem(&Property::Holds(YES)).prove_at(&mut lock.table, 0, &|| false).map(|_| true),
    );
}

#[test]
fn listing_up_to_order_tells_the_named_members_from_their_twins() {
    let mut lock = Lock::new(true, true);
    let (waits, enters) = (lock.at(ASKING, Named(0)), lock.at(INSIDE, Named(0)));
    let is_named = lock.table.same(Named(0), Parameter(0));
    let entry = |who| {
        let steps = Steps { within: YES, takes: vec![NO, who, NO] };
        Property::If(waits, Property::After(steps, Property::Holds(enters).into()).into())
    };
    assert!(lock.holds_at(&entry(is_named), 4));
    assert!(lock.holds_at(&entry(YES), 1) && !lock.holds_at(&entry(YES), 2));
    let (other, same) = (lock.at(ASKING, Named(1)), lock.table.same(Named(0), Named(1)));
    let rivals = lock.table.all([waits, other, !same]);
    assert!(lock.holds_at(&Property::Holds(!rivals), 1) && !lock.holds_at(&Property::Holds(!rivals), 2));
}

#[test]
fn listing_up_to_order_finds_loops_and_dead_ends() {
    let (mut once, mut again) = (Lock::new(false, true), Lock::new(true, true));
    let ends = once.cycle(YES, Ending::Always);
    assert!(once.holds_at(&ends, 5) && !again.holds_at(&ends, 5));
    let waits = again.at(ASKING, Named(0));
    let overtaken = again.cycle(waits, Ending::Always);
    assert!(again.holds_at(&overtaken, 1) && !again.holds_at(&overtaken, 2));
    let enters = |lock: &mut Lock| Property::Reaches(Steps::all(&lock.template), lock.at(INSIDE, Named(0)));
    let (first, second) = (enters(&mut once), enters(&mut again));
    assert!(!once.holds_at(&first, 3) && again.holds_at(&second, 3));
}
