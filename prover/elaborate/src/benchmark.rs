//! Translates a formula of a benchmark file into a problem for the kernel.
//!
//! A logic is a reading of the box, a frame, or both. A reading is preferred, since its models need fewer edges.

use anml_kernel::Property::{self, Euclidean, Functional, Reflexive, Serial, Symmetric, Transitive};
use anml_kernel::{Formula, Frames, Node, Program, ProgramNode, Rejection, Symbol, Terms, Theory};
use anml_syntax::benchmark::{self, Benchmark, Connective, Entry, Logic, Temporal};
use rustc_hash::FxHashMap;

/// The entry is unsatisfiable just if `goal` is valid in `theory`.
pub struct Problem {
    pub theory: Theory,
    pub goal: Formula,
}

pub fn translate(benchmark: &Benchmark, entry: Entry) -> Result<Problem, Rejection> {
    let mut translator = Translator::new(benchmark);
    let goal = !translator.formula(entry.root);
    let global = entry.global.map(|node| translator.formula(node));
    let Translator { mut terms, relations, .. } = translator;
    let serial = relations.iter().filter(|relation| matches!(relation.logic, Logic::KD | Logic::KD4));
    let axioms = serial.map(|relation| terms.diamond(relation.action, Formula::TRUE)).chain(global).collect();
    let mut frames = Frames::default();
    for relation in &relations {
        frame(relation.logic).iter().for_each(|&property| frames.declare(relation.action, property));
    }
    Ok(Problem { theory: Theory::new(terms, axioms, Vec::new())?.with_frames(frames)?, goal })
}

/// Lists what the reading of the box leaves to the frame.
fn frame(logic: Logic) -> &'static [Property] {
    match logic {
        Logic::K | Logic::KD | Logic::KT | Logic::K4 | Logic::KD4 | Logic::S4 | Logic::KD45 => &[],
        Logic::KB => &[Symmetric],
        Logic::KDB => &[Serial, Symmetric],
        Logic::KTB => &[Reflexive, Symmetric],
        Logic::KB4 => &[Symmetric, Transitive],
        Logic::K5 => &[Euclidean],
        Logic::KD5 => &[Serial, Euclidean],
        Logic::K45 => &[Transitive, Euclidean],
        Logic::S5 => &[Reflexive, Euclidean],
        Logic::Ltl => &[Serial, Functional],
    }
}

#[derive(Clone, Copy)]
struct Relation {
    logic: Logic,
    agent: Symbol,
    action: Program,
    star: Program,
}

struct Translator<'a> {
    nodes: &'a [benchmark::Node],
    terms: Terms,
    names: &'a [String],
    /// Those that have been met. A file may have many entries, each with atoms of its own.
    atoms: FxHashMap<u32, Formula>,
    relations: Vec<Relation>,
}

impl<'a> Translator<'a> {
    fn new(benchmark: &'a Benchmark) -> Self {
        let mut terms = Terms::default();
        let relation = |benchmark::Relation { name, logic }: &benchmark::Relation| {
            let action = terms.action(name);
            Relation {
                logic: *logic,
                agent: terms.symbol(name),
                action,
                star: terms.program(ProgramNode::Star(action)),
            }
        };
        let relations: Vec<Relation> = benchmark.relations.iter().map(relation).collect();
        Self {
            nodes: &benchmark.nodes,
            terms,
            names: &benchmark.atoms,
            atoms: FxHashMap::default(),
            relations,
        }
    }

    fn formula(&mut self, node: u32) -> Formula {
        anml_kernel::deep(|| match self.nodes[node as usize] {
            benchmark::Node::Truth(value) => Formula::FALSE.negated_if(value),
            benchmark::Node::Atom(atom) => {
                *self.atoms.entry(atom).or_insert_with(|| self.terms.atom(&self.names[atom as usize]))
            }
            benchmark::Node::Not(operand) => !self.formula(operand),
            benchmark::Node::Box(relation, body) => self.necessarily(relation, body, false),
            benchmark::Node::Diamond(relation, body) => !self.necessarily(relation, body, true),
            benchmark::Node::Binary(Connective::And, ..) => self.flattened(node, false),
            benchmark::Node::Binary(Connective::Or | Connective::Implies, ..) => !self.flattened(node, true),
            benchmark::Node::Binary(Connective::Iff, left, right) => {
                let (left, right) = (self.formula(left), self.formula(right));
                let ways = vec![!self.conjunction(vec![left, !right]), !self.conjunction(vec![right, !left])];
                self.conjunction(ways)
            }
            benchmark::Node::Next(operand) => {
                let operand: Formula = self.formula(operand);
                self.next(operand)
            }
            benchmark::Node::Temporal(operator, left, right) => {
                let (left, right) = (self.formula(left), self.formula(right));
                match operator {
                    Temporal::Until => self.until(left, right),
                    Temporal::Release => !self.until(!left, !right),
                    Temporal::WeakUntil => {
                        let neither: Formula = self.conjunction(vec![!left, !right]);
                        !self.until(!right, neither)
                    }
                }
            }
        })
    }

    /// Translates a node that is a conjunction, perhaps once negated, and lays nested conjunctions flat.
    fn flattened(&mut self, node: u32, negated: bool) -> Formula {
        let mut pending = vec![(node, negated)];
        let mut conjuncts: Vec<Formula> = Vec::new();
        while let Some((node, negated)) = pending.pop() {
            match (self.nodes[node as usize], negated) {
                (benchmark::Node::Not(operand), _) => pending.push((operand, !negated)),
                (benchmark::Node::Binary(Connective::And, left, right), false)
                | (benchmark::Node::Binary(Connective::Or, left, right), true) => {
                    pending.extend([(right, negated), (left, negated)]);
                }
                (benchmark::Node::Binary(Connective::Implies, left, right), true) => {
                    pending.extend([(right, true), (left, false)])
                }
                _ => conjuncts.push(self.formula(node).negated_if(negated)),
            }
        }
        if self.relations.first().is_some_and(|relation| relation.logic == Logic::Ltl) {
            self.merge_lasting(&mut conjuncts);
        }
        self.conjunction(conjuncts)
    }

    /// `F G A & F G C` is `F G (A & C)`, which has one eventuality.
    fn merge_lasting(&mut self, conjuncts: &mut Vec<Formula>) {
        let lasting = |formula: Formula| self.under_always(!self.under_always(!formula)?);
        let bodies: Vec<Formula> = conjuncts.iter().filter_map(|&conjunct| lasting(conjunct)).collect();
        if bodies.len() > 1 {
            conjuncts.retain(|&conjunct| lasting(conjunct).is_none());
            let all: Formula = self.conjunction(bodies);
            let always: Formula = self.always(all);
            conjuncts.push(!self.always(!always));
        }
    }

    /// The conjuncts are sorted, so that conjunctions which differ only in order share one id.
    fn conjunction(&mut self, mut conjuncts: Vec<Formula>) -> Formula {
        conjuncts.sort_unstable();
        conjuncts.dedup();
        if conjuncts.windows(2).any(|pair| pair[0] == !pair[1]) {
            Formula::FALSE
        } else {
            self.terms.all(conjuncts)
        }
    }

    /// Translates a box over `body`, or over its negation, as the logic of the relation requires.
    fn necessarily(&mut self, relation: u32, body: u32, negated: bool) -> Formula {
        let Relation { logic, agent, action, star } = self.relations[relation as usize];
        let body = self.formula(body).negated_if(negated);
        match logic {
            _ if body == Formula::TRUE => body,
            Logic::KT => {
                let next = self.terms.boxed(action, body);
                self.conjunction(vec![body, next])
            }
            Logic::K4 | Logic::KD4 => {
                let onward = self.terms.boxed(star, body);
                self.terms.boxed(action, onward)
            }
            Logic::S4 => self.terms.boxed(star, body),
            Logic::KD45 => self.terms.formula(Node::Believes(agent, body)),
            Logic::Ltl => self.always(body),
            _ => self.terms.boxed(action, body),
        }
    }

    /// LTL has just this relation.
    fn tick(&self) -> Relation {
        self.relations[0]
    }

    /// There is just one next world, so `X ~A` is `~X A`, and the two can share a box.
    fn next(&mut self, operand: Formula) -> Formula {
        if operand.unsigned() == Formula::TRUE {
            return operand;
        }
        self.terms.boxed(self.tick().action, operand.unsigned()).negated_if(operand.is_negated())
    }

    /// `G G A` is `G A`, and `G F G A` is `F G A`.
    fn always(&mut self, body: Formula) -> Formula {
        let is_lasting: bool = body.unsigned() == Formula::TRUE
            || self.under_always(body).is_some()
            || self.under_always(!body).is_some_and(|inner| self.under_always(!inner).is_some());
        if is_lasting { body } else { self.terms.boxed(self.tick().star, body) }
    }

    /// Returns the `A` of `G A`.
    fn under_always(&self, formula: Formula) -> Option<Formula> {
        match *self.terms.node(formula) {
            Node::Box(program, body) if program == self.tick().star && !formula.is_negated() => Some(body),
            _ => None,
        }
    }

    fn until(&mut self, meanwhile: Formula, goal: Formula) -> Formula {
        if meanwhile == Formula::FALSE || meanwhile == goal || goal.unsigned() == Formula::TRUE {
            return goal;
        }
        if meanwhile == Formula::TRUE || meanwhile == !goal || self.under_always(!goal).is_some() {
            return !self.always(!goal);
        }
        let test: Program = self.terms.program(ProgramNode::Test(meanwhile));
        let step: Program = self.terms.program(ProgramNode::Sequence(test, self.tick().action));
        let steps: Program = self.terms.program(ProgramNode::Star(step));
        self.terms.diamond(steps, goal)
    }
}
