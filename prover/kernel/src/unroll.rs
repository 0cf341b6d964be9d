//! Turns `EveryRun` into a formula of dynamic logic that implies it, and that leaves only loops to rule out.
//!
//! The obligations of a run make an automaton. A run that denies the formula passes through its strongly connected
//! components, and then ends, or stays in one of them for ever.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use crate::deep;
use crate::product::component_numbers;
use crate::regress::Regression;
use crate::rejection::{Evaluated, Interrupt, Rejection};
use crate::system::System;
use crate::temporal::{Denial, NOT_A_RUN, Obligations, Present, sorted};
use crate::terms::{Formula, Horizon, Node, Program, ProgramNode, Temporal, Terms};

/// What a formula about one step says of the state, by the action of the move.
#[derive(Clone, Debug)]
pub struct ByAction {
    pub named: IndexMap<Program, Formula>,
    /// This is for the actions that it does not name.
    pub otherwise: Formula,
}

impl ByAction {
    pub fn new(terms: &mut Terms, formula: Formula) -> Result<Self, Rejection> {
        let mut known: FxHashMap<Formula, Formula> = FxHashMap::default();
        let otherwise: Formula = given_action(terms, formula, None, &mut known)?;
        let action = |&part: &Formula| match *terms.node(part) {
            Node::Temporal(Temporal::Does(action)) if terms.as_action(action).is_some() => Some(action),
            _ => None,
        };
        let mut actions: Vec<Program> = known.keys().filter_map(action).collect();
        actions.sort_unstable();
        let case = |action: Program| {
            Ok((action, given_action(terms, formula, Some(action), &mut Default::default())?))
        };
        Ok(Self { named: actions.into_iter().map(case).collect::<Evaluated<_>>()?, otherwise })
    }

    pub fn of(&self, action: Program) -> Formula {
        self.named.get(&action).copied().unwrap_or(self.otherwise)
    }
}

/// Says of the state that `formula` holds of a move with this action, or with one that it does not name.
fn given_action(
    terms: &mut Terms,
    formula: Formula,
    action: Option<Program>,
    known: &mut FxHashMap<Formula, Formula>,
) -> Evaluated<Formula> {
    if terms.horizon(formula) == Horizon::State {
        return Ok(formula);
    }
    if !known.contains_key(&formula.unsigned()) {
        let given: Formula = match terms.node(formula).clone() {
            Node::Temporal(Temporal::Does(asked)) => Formula::FALSE
                .negated_if(Some(asked) == action || *terms.program_node(asked) == ProgramNode::Step),
            Node::And(operands) => {
                let each =
                    operands.iter().map(|&operand| deep(|| given_action(terms, operand, action, known)));
                let each: Vec<Formula> = each.collect::<Evaluated<_>>()?;
                terms.all(each)
            }
            _ => return Err(NOT_A_RUN),
        };
        known.insert(formula.unsigned(), given);
    }
    Ok(known[&formula.unsigned()].negated_if(formula.is_negated()))
}

/// Returns the program of the moves of which `condition`, a formula about one step, holds.
pub(crate) fn moves_where(terms: &mut Terms, system: &System, condition: Formula) -> Evaluated<Program> {
    let by_action = ByAction::new(terms, condition)?;
    if by_action.named.is_empty() {
        return Ok(terms.step_within(by_action.otherwise));
    }
    let mut classes: IndexMap<Formula, IndexSet<Program>> = IndexMap::new();
    for taken in system.moves().iter().filter(|taken| by_action.of(taken.action) != Formula::FALSE) {
        classes.entry(by_action.of(taken.action)).or_default().insert(taken.action);
    }
    let class = |(test, actions): (Formula, IndexSet<Program>)| {
        let [test, actions]: [Program; 2] =
            [ProgramNode::Test(test), ProgramNode::Choice(actions.into_iter().collect())]
                .map(|it| terms.program(it));
        terms.program(ProgramNode::Sequence(test, actions))
    };
    let classes: Box<[Program]> = classes.into_iter().map(class).collect();
    Ok(terms.program(ProgramNode::Choice(classes)))
}

/// A step of which nothing is known.
struct AnyStep<'a> {
    terms: &'a mut Terms,
    interrupt: &'a dyn Interrupt,
}

impl Present for AnyStep<'_> {
    fn terms(&mut self) -> &mut Terms {
        self.terms
    }

    fn value(&mut self, formula: Formula) -> Evaluated<Option<bool>> {
        if self.interrupt.is_due() {
            return Err(Rejection::Interrupted);
        }
        Ok((formula.unsigned() == Formula::TRUE).then_some(formula == Formula::TRUE))
    }
}

/// An edge of the automaton, between two sets of obligations.
struct Arrow {
    from: usize,
    to: usize,
    guard: Formula,
    postponed: Obligations,
}

/// The sets and the arrows of one component.
#[derive(Default)]
struct Component<'a> {
    sets: Vec<&'a Obligations>,
    inner: Vec<&'a Arrow>,
    /// The guards of the arrows to each other component.
    exits: IndexMap<usize, Vec<Formula>>,
}

impl Regression<'_> {
    /// Returns a formula that implies `every_run`. Each `EveryRun` that it adds is one that a `Tail` can prove.
    pub fn unroll(&self, terms: &mut Terms, every_run: Formula) -> Result<Formula, Rejection> {
        let denial: Denial = Denial::of(terms, every_run)?;
        let mut sets: IndexMap<Obligations, Obligations> =
            IndexMap::from([(sorted(denial.obligations.clone()), denial.obligations.clone())]);
        let mut arrows: Vec<Arrow> = Vec::new();
        let mut from: usize = 0;
        while let Some(set) = sets.get_index(from).map(|entry| entry.1.clone()) {
            for way in (AnyStep { terms, interrupt: self.interrupt }).ways_of_all(set)? {
                let entry = sets.entry(sorted(way.next.clone()));
                let (to, guard): (usize, Formula) = (entry.index(), terms.all(way.now));
                entry.or_insert(way.next);
                arrows.push(Arrow { from, to, guard, postponed: way.postponed });
            }
            from += 1;
        }
        let ends: Vec<(u32, u32)> = arrows.iter().map(|arrow| (arrow.from as u32, arrow.to as u32)).collect();
        let numbers: Vec<usize> = component_numbers(sets.len(), &ends);
        // The first set leads to all the others, so its component is the last.
        let mut components: Vec<Component<'_>> = (0..=numbers[0]).map(|_| Component::default()).collect();
        sets.values().zip(&numbers).for_each(|(set, &number)| components[number].sets.push(set));
        for arrow in &arrows {
            match (numbers[arrow.from], numbers[arrow.to]) {
                (from, to) if from == to => components[from].inner.push(arrow),
                (from, to) => components[from].exits.entry(to).or_default().push(arrow.guard),
            }
        }
        let mut are_denied: Vec<Formula> = Vec::new();
        for component in components {
            are_denied.push(self.no_run_from(terms, &denial, component, &are_denied)?);
        }
        Ok(are_denied[numbers[0]])
    }

    /// Says that no run meets a set of the component. `earlier` says that of the components before it.
    fn no_run_from(
        &self,
        terms: &mut Terms,
        denial: &Denial,
        Component { sets, inner, exits }: Component<'_>,
        earlier: &[Formula],
    ) -> Evaluated<Formula> {
        let mut parts: Vec<Formula> =
            sets.iter().map(|set| Ok(!denial.may_end(terms, set)?)).collect::<Evaluated<_>>()?;
        for (to, guards) in exits {
            let guard: Formula = terms.any(guards);
            let leaving: Program = moves_where(terms, self.system, guard)?;
            parts.push(terms.boxed(leaving, earlier[to]));
        }
        let guards = |terms: &mut Terms, is_wanted: &dyn Fn(&Arrow) -> bool| {
            let guards: IndexSet<Formula> =
                inner.iter().filter(|it| is_wanted(it)).map(|it| it.guard).collect();
            terms.any(guards)
        };
        let stays: Formula = guards(terms, &|_| true);
        let postponed: IndexSet<Formula> = inner.iter().flat_map(|arrow| &arrow.postponed).copied().collect();
        let are_met: Vec<Formula> =
            postponed.iter().map(|until| guards(terms, &|arrow| !arrow.postponed.contains(until))).collect();
        if stays != Formula::FALSE && !are_met.contains(&Formula::FALSE) {
            let are_met: Vec<Formula> = are_met.into_iter().map(|is_met| terms.recurrently(is_met)).collect();
            let fair: Formula = terms.all(denial.pairs.iter().map(|pair| pair.formula).chain(are_met));
            let step: Program = terms.program(ProgramNode::Step);
            let kept: [Formula; 2] = [terms.does(step), stays].map(|kept| terms.globally(kept));
            let body: Formula = !terms.all(kept);
            parts.push(terms.temporal(Temporal::EveryRun { fair, body }));
        }
        let all: Formula = terms.all(parts);
        if stays == Formula::FALSE {
            return Ok(all);
        }
        let staying: Program = moves_where(terms, self.system, stays)?;
        let staying: Program = terms.program(ProgramNode::Star(staying));
        Ok(terms.boxed(staying, all))
    }
}
