//! Encodes the boxes of relations that have frames, or are run backwards.
//!
//! A box that a successor holds may oblige the world that leads to it. That world chooses beforehand: it holds
//! what would be asked of it, or it *bars* the box from its successors (Goré and Kikkert). A bar only keeps the
//! box false. It does not make it needed, so it asks for no further world.

use anml_kernel::{Formula, Lemma, Program, Properties, Property};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Encoder;
use crate::sat::Lit;
use crate::tableau::context::{Modality, Role};
use crate::tableau::laws::{Carry, Consequences, Implication, axiom, consequences, forwards};
use crate::tableau::walk::Choice;
use crate::verdict::derivation::Fact;

/// With so many facts one context serves every depth, since each context has them all.
const MANY_FACTS: usize = 64;

/// What is known of the relations' literals until all of them are.
#[derive(Default)]
pub(super) struct Relations {
    seen: FxHashSet<Program>,
    boxes: Vec<TrueBox>,
    diamonds: IndexMap<Program, Vec<Diamond>, FxBuildHasher>,
    /// What a world with a diamond of this relation must choose.
    choices: IndexMap<Program, Vec<Choice>, FxBuildHasher>,
}

struct Diamond {
    literal: Lit,
    implied: Vec<Lit>,
}

struct TrueBox {
    literal: Lit,
    implied: Vec<Lit>,
    carries: Vec<Carry>,
}

impl Encoder<'_> {
    pub(super) fn encode_box(&mut self, literal: Lit, program: Program, body: Formula) {
        self.join_link(literal, Modality::Relation(program));
        let relation: Program = forwards(self.derivation, program);
        let properties: Properties = self.derivation.frames.of(&self.derivation.terms, relation);
        if self.definitions.scope.is_two_way || self.facts.len() >= MANY_FACTS {
            self.reach(body.negated_if(literal.is_negated()));
        }
        if !self.definitions.scope.is_two_way && properties.is_empty() {
            return;
        }
        if self.relations.seen.insert(relation)
            && properties.has(Property::Serial)
            && !properties.has(Property::Reflexive)
        {
            self.assert_seriality(relation);
        }
        let Consequences { here, carries } = consequences(self.derivation, self.context.formula(literal));
        let mut implied: Vec<Lit> = Vec::new();
        for Implication { to, lemma, .. } in here {
            let consequence: Lit = self.reach(to);
            self.context.add_clause(self.derivation, vec![!literal, consequence], lemma);
            implied.push(consequence);
        }
        if literal.is_negated() {
            self.relations.diamonds.entry(program).or_default().push(Diamond { literal, implied });
            return;
        }
        if self.definitions.scope.is_two_way {
            carries.iter().for_each(|carry| _ = self.reach(carry.to));
        }
        self.relations.boxes.push(TrueBox { literal, implied, carries });
    }

    fn assert_seriality(&mut self, relation: Program) {
        let truth: Lemma = self.derivation.join(Formula::TRUE);
        let boxed: Lemma = self.derivation.boxed(relation, Formula::TRUE, truth);
        let Implication { to, lemma, .. } = axiom(self.derivation, relation, Property::Serial, Formula::TRUE);
        let lemma: Lemma = self.derivation.resolve([to], [boxed, lemma]);
        self.assert(Fact { formula: to, lemma });
    }

    /// All the worlds that a stationary action leads to are one, so the first decides an atom or a box for them.
    pub(super) fn decide_for_successors(&mut self, formula: Formula) {
        let own: Option<(Program, Formula)> = self.derivation.terms.unboxed(formula);
        for action in self.definitions.scope.stationary.clone() {
            let decided: Formula = match own {
                Some((program, _)) if program == action => {
                    self.derivation.terms.boxed(action, Formula::FALSE)
                }
                _ => formula.unsigned(),
            };
            let Implication { from, to, lemma } =
                axiom(self.derivation, action, Property::Functional, decided);
            let options: Vec<Lit> = vec![self.reach(!from), self.reach(to)];
            self.relations.choices.entry(action).or_default().push(self.context.walk.one_of(&options));
            self.context.add_clause(self.derivation, options, lemma);
        }
    }

    /// Ties each true box to the successors that its world may have, and to the worlds that may lead to it.
    pub(super) fn carry_boxes(&mut self) {
        for TrueBox { literal, mut implied, carries } in std::mem::take(&mut self.relations.boxes) {
            for carry in carries {
                if self.relations.diamonds.contains_key(&carry.along)
                    && let Some(Implication { to, lemma, .. }) = carry.push(self.derivation)
                {
                    let pushed: Lit = self.helper_box(carry.along, to);
                    self.context.add_clause(self.derivation, vec![!literal, pushed], lemma);
                    implied.push(pushed);
                }
                if self.definitions.scope.is_two_way {
                    self.offer_bar(carry);
                }
            }
            self.context.walk.define(literal, implied, Vec::new(), Vec::new());
        }
        for (program, diamonds) in std::mem::take(&mut self.relations.diamonds) {
            let trigger: Option<Lit> = self.relations.choices.swap_remove(&program).map(|choices| {
                let trigger: Lit = self.context.new_variable(Formula::TRUE);
                self.context.walk.define(trigger, Vec::new(), choices, Vec::new());
                trigger
            });
            for Diamond { literal, mut implied } in diamonds {
                implied.extend(trigger);
                self.context.walk.define(literal, implied, Vec::new(), Vec::new());
            }
        }
    }

    fn offer_bar(&mut self, carry: Carry) {
        let program: Program = self.derivation.terms.converse(carry.along);
        if !self.relations.diamonds.contains_key(&program) {
            return;
        }
        let bar: Formula = self.derivation.terms.and([!carry.from]);
        let barring: Lit = self.context.literal(bar);
        if self.context.role(barring) == Role::Unused {
            self.context.roles[barring.index()] = Role::Compound;
            let clause: Vec<Lit> = vec![!barring, self.context.literal(!carry.from)];
            let lemma: Lemma = self.derivation.split(bar, 0);
            self.context.add_clause(self.derivation, clause, lemma);
        }
        let wrapped = Implication { from: !carry.from, to: bar, lemma: self.derivation.join(bar) };
        let wrapped: Implication = wrapped.under(program, self.derivation);
        let Implication { to, lemma, .. } = carry.pull(self.derivation).then(wrapped, self.derivation);
        let (bars, obliged): (Lit, Lit) = (self.helper_box(program, to), self.context.literal(carry.to));
        self.relations
            .choices
            .entry(program)
            .or_default()
            .push(Choice::Last { preferred: bars, other: obliged });
        self.context.add_clause(self.derivation, vec![bars, obliged], lemma);
    }

    /// Returns the literal of a box that only passes its body on, unless the problem has it anyway.
    fn helper_box(&mut self, program: Program, formula: Formula) -> Lit {
        let literal: Lit = self.context.literal(formula);
        if self.context.role(literal) == Role::Unused {
            self.join_link(literal, Modality::Relation(program));
            self.context.helpers.insert(literal);
        }
        literal
    }
}
