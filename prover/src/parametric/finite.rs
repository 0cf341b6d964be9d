//! Looks for a state of one size in which some predicates hold.

use std::rc::Rc;

use anml_kernel::deep;
use anml_kernel::parametric::{Count, Form, Instance, Member, Predicate, Predicates, State, Valuation};
use rustc_hash::FxHashMap;

use crate::budget::{Budget, SearchResult, Work};
use crate::sat::{Heuristic, Lit, NoProofLog, Solver, Trail};

/// Every call pays for the gates of the earlier ones, so the solver starts afresh when they make up most of it.
const SPARE_GATES: usize = 2000;
const GATES_PER_UNIT: usize = 2;

pub(super) enum Found {
    State(State, Valuation),
    /// There is none, given the premises at these positions.
    None(Vec<usize>),
}

pub(super) struct Finder {
    pub(super) instance: Instance,
    circuit: Circuit,
    /// The number of gates after the first call.
    needed: Option<usize>,
    members: FxHashMap<Predicate, Rc<[Member]>>,
}

/// Its first variables are the values of a state.
struct Circuit {
    solver: Solver,
    truth: Lit,
    gates: FxHashMap<Vec<Lit>, Lit>,
    /// The key has the values of the predicate's free members.
    known: FxHashMap<(Predicate, u128), Lit>,
}

/// It leaves the bits unset where it can, which gives states that are easy to tell from the reachable ones.
struct Sparse {
    inputs: usize,
}

impl Heuristic for Sparse {
    fn decide(&mut self, trail: &Trail, _: &[Lit], _: Option<u32>) -> Option<Lit> {
        (0..self.inputs).map(Lit::positive).find(|&input| trail.is_open(input)).map(|input| !input)
    }
}

impl Circuit {
    fn new(inputs: usize) -> Self {
        let mut solver = Solver::default();
        (0..inputs).for_each(|_| _ = solver.new_variable());
        let truth: Lit = solver.new_variable();
        solver.add_clause(&mut vec![truth], 0, &mut NoProofLog);
        Self { solver, truth, gates: FxHashMap::default(), known: FxHashMap::default() }
    }

    fn all(&mut self, mut operands: Vec<Lit>) -> Lit {
        operands.retain(|&operand| operand != self.truth);
        operands.sort_unstable();
        operands.dedup();
        match operands[..] {
            [] => self.truth,
            [only] => only,
            _ if operands.contains(&!self.truth) => !self.truth,
            _ => *self.gates.entry(operands).or_insert_with_key(|operands| {
                let gate: Lit = self.solver.new_variable();
                for &operand in operands {
                    self.solver.add_clause(&mut vec![!gate, operand], 0, &mut NoProofLog);
                }
                self.solver.add_clause(
                    &mut operands.iter().map(|&it| !it).chain([gate]).collect(),
                    0,
                    &mut NoProofLog,
                );
                gate
            }),
        }
    }

    fn at_least(&mut self, wanted: i64, operands: Vec<Lit>) -> Lit {
        let failing: i64 = operands.len() as i64 + 1 - wanted;
        match (wanted, failing) {
            (..=0, _) => self.truth,
            (_, 1) => self.all(operands),
            _ if failing < wanted || wanted == 1 => {
                !self.at_least(failing, operands.iter().map(|&it| !it).collect())
            }
            _ => {
                let mut reached: Vec<Lit> = vec![!self.truth; wanted as usize + 1];
                reached[0] = self.truth;
                for operand in operands {
                    for at in (1..reached.len()).rev() {
                        let by_this: Lit = self.all(vec![reached[at - 1], operand]);
                        reached[at] = !self.all(vec![!reached[at], !by_this]);
                    }
                }
                reached[wanted as usize]
            }
        }
    }
}

impl Finder {
    pub(super) fn new(instance: Instance) -> Self {
        Self {
            circuit: Circuit::new(instance.length()),
            instance,
            needed: None,
            members: FxHashMap::default(),
        }
    }

    /// The premises may mention the `named` members, and no others.
    pub(super) fn find(
        &mut self,
        predicates: &Predicates,
        wanted: Predicate,
        premises: &[Predicate],
        named: &[Member],
        budget: &Budget,
    ) -> SearchResult<Found> {
        if self.needed.is_some_and(|needed| self.circuit.gates.len() > 2 * needed + SPARE_GATES) {
            (self.circuit, self.needed) = (Circuit::new(self.instance.length()), None);
        }
        let mut free: Vec<Member> = named.to_vec();
        free.extend(self.members_of(predicates, wanted).iter().filter(|it| !named.contains(it)));
        let mut support: Vec<usize> = Vec::new();
        for values in patterns(free.len(), self.instance.size()) {
            let (mut valuation, before): (Valuation, usize) =
                (Valuation::default(), self.circuit.known.len());
            free.iter().zip(values).for_each(|(&member, value)| valuation.set(member, value));
            let mut ground =
                |predicate: Predicate| self.ground(predicates, predicate, &valuation, &mut Vec::new());
            let goal: Lit = ground(wanted);
            let mut assumptions: Vec<Lit> = premises.iter().map(|&premise| ground(premise)).collect();
            assumptions.push(goal);
            self.needed.get_or_insert(self.circuit.gates.len());
            budget
                .spend(((self.circuit.known.len() - before) / GATES_PER_UNIT + premises.len() / 8) as Work)?;
            let mut heuristic = Sparse { inputs: self.instance.length() };
            match self.circuit.solver.solve(&assumptions, &mut heuristic, &mut NoProofLog, budget)? {
                Some(core) => {
                    let first = |used: &Lit| assumptions[..premises.len()].iter().position(|it| it == used);
                    support.extend(core.assumptions.iter().filter_map(first));
                }
                None => {
                    let trail: &Trail = self.circuit.solver.trail();
                    return Ok(Found::State(
                        (0..heuristic.inputs).map(|at| trail.is_true(Lit::positive(at))).collect(),
                        valuation,
                    ));
                }
            }
        }
        Ok(Found::None(support))
    }

    fn members_of(&mut self, predicates: &Predicates, predicate: Predicate) -> Rc<[Member]> {
        Rc::clone(
            self.members
                .entry(predicate.unsigned())
                .or_insert_with(|| predicates.members(predicate).into_iter().collect()),
        )
    }

    /// `bound` has the values of the bound members, from the outermost.
    fn ground(
        &mut self,
        predicates: &Predicates,
        predicate: Predicate,
        valuation: &Valuation,
        bound: &mut Vec<u32>,
    ) -> Lit {
        let value = |member: Member| match member {
            Member::Bound(depth) => bound[bound.len() - 1 - depth as usize],
            free => valuation.get(free),
        };
        let unsigned: Lit = match *predicates.form(predicate) {
            Form::True => self.circuit.truth,
            Form::Bit(bit, ref members) => {
                Lit::positive(self.instance.position(bit, members.iter().map(|&it| value(it))))
            }
            Form::Same(one, other) => self.circuit.truth.negated_if(value(one) != value(other)),
            ref form => {
                let (free, loose) =
                    (self.members_of(predicates, predicate), predicates.extent(predicate).bound);
                let values = free.iter().copied().chain((0..loose).map(Member::Bound)).map(value);
                // Two keys that clash could only mislead the search.
                let key = (
                    predicate.unsigned(),
                    values.fold(0, |key: u128, it| key.rotate_left(4) ^ u128::from(it)),
                );
                self.circuit.known.get(&key).copied().unwrap_or_else(|| {
                    let gate: Lit = deep(|| self.gate(predicates, form, valuation, bound));
                    *self.circuit.known.entry(key).or_insert(gate)
                })
            }
        };
        unsigned.negated_if(predicate.is_negated())
    }

    fn gate(
        &mut self,
        predicates: &Predicates,
        form: &Form,
        valuation: &Valuation,
        bound: &mut Vec<u32>,
    ) -> Lit {
        match *form {
            Form::And(ref operands) => {
                let each: Vec<Lit> =
                    operands.iter().map(|&it| self.ground(predicates, it, valuation, bound)).collect();
                self.circuit.all(each)
            }
            Form::AtLeast(Count { threshold, body }) => {
                let each = (0..self.instance.size()).map(|member| {
                    bound.push(member);
                    let instance: Lit = self.ground(predicates, body, valuation, bound);
                    bound.pop();
                    instance
                });
                let each: Vec<Lit> = each.collect();
                self.circuit.at_least(threshold.at(self.instance.size()), each)
            }
            _ => unreachable!("a leaf needs no gate"),
        }
    }
}

/// Lists the ways to give so many variables members, up to a renumbering of those. Those with more members come first.
fn patterns(variables: usize, size: u32) -> Vec<Vec<u32>> {
    (0..variables).fold(vec![Vec::new()], |patterns: Vec<Vec<u32>>, _| {
        let longer = patterns.iter().flat_map(|pattern| {
            let unused: u32 = pattern.iter().max().map_or(0, |most| most + 1);
            (0..size.min(unused + 1)).rev().map(move |value| [&pattern[..], &[value]].concat())
        });
        longer.collect()
    })
}
