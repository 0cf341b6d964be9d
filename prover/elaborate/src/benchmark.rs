//! Translates a formula of a benchmark file into a problem for the kernel.
//!
//! Each classic modal logic is a reading of the box in PDL-BI, so the kernel needs no rule for any of them.

use anml_kernel::{Formula, Node, Program, ProgramNode, Rejection, Symbol, Terms, Theory};
use anml_syntax::benchmark::{self, Benchmark, Connective, Entry, Logic};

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
    let serial = relations.iter().filter(|relation| relation.logic == Logic::KD);
    let axioms = serial.map(|relation| terms.diamond(relation.action, Formula::TRUE)).chain(global).collect();
    Ok(Problem { theory: Theory::new(terms, axioms, Vec::new())?, goal })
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
    atoms: Vec<Formula>,
    relations: Vec<Relation>,
}

impl<'a> Translator<'a> {
    fn new(benchmark: &'a Benchmark) -> Self {
        let mut terms = Terms::default();
        let atoms: Vec<Formula> = benchmark.atoms.iter().map(|name| terms.atom(name)).collect();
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
        Self { nodes: &benchmark.nodes, terms, atoms, relations }
    }

    fn formula(&mut self, node: u32) -> Formula {
        anml_kernel::deep(|| match self.nodes[node as usize] {
            benchmark::Node::Truth(value) => Formula::FALSE.negated_if(value),
            benchmark::Node::Atom(atom) => self.atoms[atom as usize],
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
        self.conjunction(conjuncts)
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
            Logic::K | Logic::KD => self.terms.boxed(action, body),
            Logic::KT => {
                let next = self.terms.boxed(action, body);
                self.conjunction(vec![body, next])
            }
            Logic::K4 => {
                let onward = self.terms.boxed(star, body);
                self.terms.boxed(action, onward)
            }
            Logic::S4 => self.terms.boxed(star, body),
            Logic::KD45 => self.terms.formula(Node::Believes(agent, body)),
        }
    }
}
