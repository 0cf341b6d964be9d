//! Puts the formulas of a context into its solver.

mod relations;

use anml_kernel::{Formula, Lemma, Node, Program, Property, Step, Symbol};
use rustc_hash::FxHashMap;

use super::context::{Context, Link, Modality, Role};
use super::definitions::{Definitions, Obligation, edges};
use super::walk::{Choice, Exit};
use crate::budget::{Budget, SearchResult};
use crate::sat::Lit;
use crate::verdict::derivation::{Derivation, Fact};
use relations::Relations;

/// Encodes all that `roots` and the facts can come to need.
pub(super) fn encode(
    derivation: &mut Derivation,
    definitions: &mut Definitions,
    facts: &[Fact],
    roots: &[Formula],
    budget: &Budget,
) -> SearchResult<Context> {
    let (context, pending, relations) = Default::default();
    let mut encoder = Encoder { context, derivation, definitions, facts, pending, relations };
    facts.iter().for_each(|&fact| encoder.assert(fact));
    for &root in roots {
        encoder.reach(root);
    }
    let mut encoded: usize = 0;
    while let Some(literal) = encoder.pending.pop() {
        encoder.encode(literal);
        encoded += 1;
        if encoded.is_multiple_of(64) {
            budget.check()?;
        }
    }
    encoder.carry_boxes();
    encoder.join_boxes();
    Ok(encoder.context)
}

struct Encoder<'a> {
    context: Context,
    derivation: &'a mut Derivation,
    definitions: &'a mut Definitions,
    facts: &'a [Fact],
    pending: Vec<Lit>,
    relations: Relations,
}

impl Encoder<'_> {
    fn assert(&mut self, fact: Fact) {
        let literal: Lit = self.reach(fact.formula);
        self.context.walk.facts.push(literal);
        self.context.add_clause(self.derivation, vec![literal], fact.lemma);
    }

    fn reach(&mut self, formula: Formula) -> Lit {
        let literal: Lit = self.context.literal(formula);
        if self.context.role(literal) == Role::Unused {
            self.context.roles[literal.index()] = Role::Compound;
            self.pending.push(literal);
        }
        literal
    }

    fn encode(&mut self, literal: Lit) {
        let formula = self.context.formula(literal);
        if let Some(obligations) = self.definitions.obligations(self.derivation, formula) {
            // A world keeps its `halts` beside its atoms, since unfolding does not make that true.
            if !formula.is_negated() && matches!(self.derivation.terms.node(formula), Node::Halts(_)) {
                self.context.roles[literal.index()] = Role::Atomic;
                self.definitions.has_halts = true;
            }
            return self.encode_compound(literal, &obligations);
        }
        match *self.derivation.terms.node(formula) {
            Node::Believes(agent, body) if !self.definitions.scope.is_two_way => {
                self.encode_belief(literal, agent, body)
            }
            _ => match self.derivation.terms.unboxed(formula) {
                Some((program, body)) => self.encode_box(literal, program, body),
                None => self.context.roles[literal.index()] = Role::Atomic,
            },
        }
        if !self.definitions.scope.stationary.is_empty() && !self.definitions.opaque.contains(&formula) {
            self.decide_for_successors(formula);
        }
    }

    fn encode_compound(&mut self, literal: Lit, obligations: &[Obligation]) {
        let formula = self.context.formula(literal);
        let needs_path = self.definitions.is_starred(&self.derivation.terms, !formula);
        let mut implied: Vec<Lit> = Vec::new();
        let mut choices: Vec<Choice> = Vec::new();
        for obligation in obligations {
            let mut clause: Vec<Lit> = obligation.options.iter().map(|&option| self.reach(option)).collect();
            match clause[..] {
                _ if needs_path => {}
                [only] => implied.push(only),
                _ => choices.push(self.context.walk.one_of(&clause)),
            }
            clause.push(!literal);
            self.context.add_clause(self.derivation, clause, obligation.lemma);
        }
        let mut exits: Vec<Exit> = Vec::new();
        if needs_path {
            choices.push(Choice::Path(literal));
            for edge in edges(&mut self.derivation.terms, !formula) {
                let guard: Option<Lit> = edge.guard.map(|guard| self.context.cached_literal(guard));
                exits.push(Exit { guard, target: self.context.cached_literal(!edge.target) });
            }
        }
        self.context.walk.define(literal, implied, choices, exits);
    }

    /// Believed worlds hold the same beliefs, so a world with one belief decides all that those
    /// worlds could come to need.
    fn encode_belief(&mut self, literal: Lit, agent: Symbol, body: Formula) {
        let link: usize = self.join_link(literal, Modality::Belief(agent));
        let decide_facts: Lit = self.context.links[link].decide_facts.unwrap_or_else(|| {
            let trigger: Lit = self.context.new_variable(Formula::TRUE);
            let choices: Vec<Choice> =
                self.decisions(agent, self.facts.iter().map(|fact| fact.formula).collect());
            self.context.walk.define(trigger, Vec::new(), choices, Vec::new());
            *self.context.links[link].decide_facts.insert(trigger)
        });
        let choices: Vec<Choice> = self.decisions(agent, vec![body]);
        self.context.walk.define(literal, vec![decide_facts], choices, Vec::new());
        if matches!(*self.derivation.terms.node(body), Node::Believes(owner, _) if owner == agent) {
            self.encode_introspection(literal, agent, body);
        }
    }

    /// An agent is right about its own beliefs, which saves a cluster for each level of them.
    fn encode_introspection(&mut self, literal: Lit, agent: Symbol, body: Formula) {
        let premise: Lemma = self.derivation.resolve([!body, body], []);
        let lemma = self.derivation.add(match literal.is_negated() {
            false => Step::Belief { agent, believed: [body].into(), conclusion: None, premise },
            true => Step::Belief { agent, believed: [].into(), conclusion: Some(body), premise },
        });
        let clause: Vec<Lit> = vec![!literal, self.context.literal(body).negated_if(literal.is_negated())];
        self.context.add_clause(self.derivation, clause, lemma);
    }

    /// Adds `[P]A, [P]C ⊢ [P](A & C)` where the context can need the first two and deny the last. The search would
    /// spend a world on each such lemma.
    fn join_boxes(&mut self) {
        let terms = &self.derivation.terms;
        let boxes = |is_denied: bool| {
            let context: &Context = &self.context;
            let signed = (0..context.known().len()).map(move |at| Lit::positive(at).negated_if(is_denied));
            signed.filter_map(move |literal| match *terms.node(context.formula(literal)) {
                Node::Box(program, body) if context.role(literal) != Role::Unused => {
                    Some(((program, body), literal))
                }
                _ => None,
            })
        };
        let is_conjunction = |body: Formula| !body.is_negated() && matches!(terms.node(body), Node::And(_));
        let denied: Vec<((Program, Formula), Lit)> =
            boxes(true).filter(|it| is_conjunction(it.0.1)).collect();
        if denied.is_empty() {
            return;
        }
        let held: FxHashMap<(Program, Formula), Lit> = boxes(false).collect();
        for ((program, body), denial) in denied {
            let Node::And(operands) = self.derivation.terms.node(body) else { continue };
            let parts = operands.iter().map(|&operand| held.get(&(program, operand)).map(|&it| !it));
            if let Some(clause) = parts.chain([Some(!denial)]).collect::<Option<Vec<Lit>>>() {
                let joined: Lemma = self.derivation.join(body);
                let lemma: Lemma = self.derivation.boxed(program, body, joined);
                self.context.add_clause(self.derivation, clause, lemma);
            }
        }
    }

    fn decisions(&mut self, agent: Symbol, roots: Vec<Formula>) -> Vec<Choice> {
        let beliefs: Vec<Formula> = self.definitions.beliefs_within(self.derivation, agent, roots);
        let either_way = |belief: Formula| {
            let options: [Lit; 2] = [self.reach(!belief), self.reach(belief)];
            self.context.walk.one_of(&options)
        };
        // Even if they stay undecided, a cluster's context must have them.
        let choices: Vec<Choice> = beliefs.into_iter().map(either_way).collect();
        if self.definitions.is_lax { Vec::new() } else { choices }
    }

    fn join_link(&mut self, literal: Lit, modality: Modality) -> usize {
        let Derivation { terms, frames, .. } = &*self.derivation;
        let is_functional: bool = matches!(modality, Modality::Relation(program) if frames.of(terms, program).has(Property::Functional));
        let links: &mut Vec<Link> = &mut self.context.links;
        let link: u32 = *self.context.link_of.entry(modality).or_insert_with(|| {
            links.push(Link {
                modality,
                is_functional,
                members: Vec::new(),
                child: None,
                decide_facts: None,
                dead_end: None,
            });
            links.len() as u32 - 1
        });
        links[link as usize].members.push(literal);
        self.context.roles[literal.index()] = Role::Modal(link);
        link as usize
    }
}
