//! A modal context: one solver for the formulas that can matter in some set of worlds.

use anml_kernel::{Formula, Lemma, Node, Program, Step, Symbol};
use rustc_hash::FxHashMap;

use super::cache::Cache;
use super::definitions::{Definitions, Obligation, edges};
use super::ids::ContextId;
use super::induct::escape_trap;
use super::walk::{Choice, Exit, Walk};
use crate::budget::{Budget, SearchResult};
use crate::sat::{Core, Lit, ProofLog, Solver};
use crate::verdict::derivation::{Derivation, Fact};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Modality {
    Action(Program),
    Belief(Symbol),
}

/// The literals of one modality, and the context of their successors.
pub(super) struct Link {
    pub(super) modality: Modality,
    pub(super) members: Vec<Lit>,
    pub(super) child: Option<ContextId>,
    /// For a belief, this is an unassigned helper literal that makes a world decide the beliefs in the
    /// facts.
    decide_facts: Option<Lit>,
    /// The literal `[a]false`, once the solver knows that it implies every box.
    dead_end: Option<Lit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// No world of this context needs the literal.
    Unused,
    Compound,
    /// An atom, or something that the tableau treats as one.
    Atomic,
    /// A box over an action, or a belief, with its link.
    Modal(u32),
}

/// A modal literal as the context of its successors knows it.
#[derive(Clone, Copy)]
pub(super) struct Image {
    /// What a successor must hold: the body, negated if the literal is.
    pub(super) body: Lit,
    /// The successors' literal for the belief itself. A box does not use it.
    pub(super) itself: Lit,
    /// The literal is a false box whose body is starred.
    pub(super) is_eventuality: bool,
}

#[derive(Default)]
pub(super) struct Context {
    solver: Solver,
    walk: Walk,
    pub(super) cache: Cache,
    /// The formula of each variable.
    formulas: Vec<Formula>,
    variables: FxHashMap<Formula, Lit>,
    /// The role of each literal.
    roles: Vec<Role>,
    pub(super) images: Vec<Image>,
    pub(super) links: Vec<Link>,
    link_of: FxHashMap<Modality, u32>,
    /// Sets of modal literals that have killed a world.
    pub(super) nogoods: Vec<Box<[Lit]>>,
    pub(super) marks: Vec<bool>,
}

/// Writes a solver's derivations into the proof.
struct DerivationLog<'a> {
    derivation: &'a mut Derivation,
    formulas: &'a [Formula],
}

impl ProofLog for DerivationLog<'_> {
    fn derive(&mut self, clause: &[Lit], premises: &[Lemma]) -> Lemma {
        let clause: Box<[Formula]> = clause
            .iter()
            .map(|literal| self.formulas[literal.variable()].negated_if(literal.is_negated()))
            .collect();
        self.derivation.resolve(clause, premises)
    }
}

impl Context {
    /// Encodes all that `roots` and the facts can come to need.
    pub(super) fn new(
        derivation: &mut Derivation,
        definitions: &mut Definitions,
        facts: &[Fact],
        roots: &[Formula],
        budget: &Budget,
    ) -> SearchResult<Self> {
        let mut encoder =
            Encoder { context: Self::default(), derivation, definitions, facts, pending: Vec::new() };
        for fact in facts {
            let literal: Lit = encoder.reach(fact.formula);
            encoder.context.walk.facts.push(literal);
            encoder.context.add_clause(encoder.derivation, vec![literal], fact.lemma);
        }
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
        Ok(encoder.context)
    }

    fn new_variable(&mut self, formula: Formula) -> Lit {
        let literal: Lit = self.solver.new_variable();
        self.walk.add_variable();
        self.cache.add_variable();
        self.formulas.push(formula);
        self.roles.extend([Role::Unused; 2]);
        self.images.extend([Image { body: literal, itself: literal, is_eventuality: false }; 2]);
        self.marks.extend([false; 2]);
        literal
    }

    pub(super) fn literal(&mut self, formula: Formula) -> Lit {
        let positive: Lit = self.variables.get(&formula.unsigned()).copied().unwrap_or_else(|| {
            let positive: Lit = self.new_variable(formula.unsigned());
            self.variables.insert(formula.unsigned(), positive);
            positive
        });
        positive.negated_if(formula.is_negated())
    }

    /// Returns the literal of a formula that the cache may be asked for.
    pub(super) fn cached_literal(&mut self, formula: Formula) -> Lit {
        let literal: Lit = self.literal(formula);
        self.cache.index(literal);
        literal
    }

    pub(super) fn formula(&self, literal: Lit) -> Formula {
        self.formulas[literal.variable()].negated_if(literal.is_negated())
    }

    pub(super) fn formulas(&self, literals: &[Lit]) -> Vec<Formula> {
        literals.iter().map(|&literal| self.formula(literal)).collect()
    }

    /// Returns the formula of each variable.
    pub(super) fn known(&self) -> impl Iterator<Item = Formula> {
        self.formulas.iter().copied()
    }

    pub(super) fn role(&self, literal: Lit) -> Role {
        self.roles[literal.index()]
    }

    /// Returns the link of a modal literal.
    pub(super) fn link(&self, literal: Lit) -> u32 {
        match self.role(literal) {
            Role::Modal(link) => link,
            _ => unreachable!("only modal literals have a link"),
        }
    }

    pub(super) fn can_need(&self, formula: Formula) -> bool {
        let positive: Option<&Lit> = self.variables.get(&formula.unsigned());
        positive.is_some_and(|literal| self.role(literal.negated_if(formula.is_negated())) != Role::Unused)
    }

    fn add_clause(&mut self, derivation: &mut Derivation, mut clause: Vec<Lit>, lemma: Lemma) {
        self.solver.add_clause(
            &mut clause,
            lemma,
            &mut DerivationLog { derivation, formulas: &self.formulas },
        );
    }

    pub(super) fn learn(&mut self, derivation: &mut Derivation, clause: &[Formula], lemma: Lemma) {
        let mut clause: Vec<Lit> = clause.iter().map(|&formula| self.literal(formula)).collect();
        self.solver.add_refinement(
            &mut clause,
            lemma,
            &mut DerivationLog { derivation, formulas: &self.formulas },
        );
    }

    /// Returns `[a]false`. When the boxes alone are at odds, one lemma about it rules out every
    /// diamond.
    pub(super) fn dead_end(&mut self, derivation: &mut Derivation, link: u32, action: Program) -> Formula {
        let formula = derivation.terms.boxed(action, Formula::FALSE);
        if self.links[link as usize].dead_end.is_none() {
            let dead_end: Lit = self.literal(formula);
            self.links[link as usize].dead_end = Some(dead_end);
            let truth: Lemma = derivation.join(Formula::TRUE);
            for diamond in
                self.links[link as usize].members.clone().into_iter().filter(|member| member.is_negated())
            {
                if let Node::Box(_, body) = *derivation.terms.node(self.formula(diamond)) {
                    let lemma = derivation.boxed(action, body, truth);
                    self.add_clause(derivation, vec![!dead_end, !diamond], lemma);
                }
            }
        }
        formula
    }

    pub(super) fn retire(&mut self, selector: Lit) {
        self.solver.retire(selector);
    }

    /// Looks for a world that holds `asked`. If there is no core, [`Self::needed`] has the world.
    pub(super) fn solve(
        &mut self,
        derivation: &mut Derivation,
        asked: &[Lit],
        budget: &Budget,
    ) -> SearchResult<Option<Core>> {
        loop {
            let mut log = DerivationLog { derivation, formulas: &self.formulas };
            let core: Option<Core> = self.solver.solve(asked, &mut self.walk, &mut log, budget)?;
            let Some(trap) = self.walk.trap.take() else { return Ok(core) };
            let boxes: Vec<Formula> = trap.boxes.iter().map(|&denied| self.formula(!denied)).collect();
            for (clause, lemma) in escape_trap(derivation, &boxes, self.formulas(&trap.barriers)) {
                self.learn(derivation, &clause, lemma);
            }
            budget.check()?;
        }
    }

    pub(super) fn needed(&self) -> &[Lit] {
        self.walk.needed()
    }
}

struct Encoder<'a> {
    context: Context,
    derivation: &'a mut Derivation,
    definitions: &'a mut Definitions,
    facts: &'a [Fact],
    pending: Vec<Lit>,
}

impl Encoder<'_> {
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
            return self.encode_compound(literal, &obligations);
        }
        match *self.derivation.terms.node(formula) {
            Node::Box(action, _) => {
                self.join_link(literal, Modality::Action(action));
            }
            Node::Believes(agent, body) => self.encode_belief(literal, agent, body),
            _ => self.context.roles[literal.index()] = Role::Atomic,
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

    fn decisions(&mut self, agent: Symbol, roots: Vec<Formula>) -> Vec<Choice> {
        let beliefs: Vec<Formula> = self.definitions.beliefs_within(self.derivation, agent, roots);
        let either_way = |belief: Formula| {
            let options: [Lit; 2] = [self.reach(!belief), self.reach(belief)];
            self.context.walk.one_of(&options)
        };
        beliefs.into_iter().map(either_way).collect()
    }

    fn join_link(&mut self, literal: Lit, modality: Modality) -> usize {
        let links: &mut Vec<Link> = &mut self.context.links;
        let link: u32 = *self.context.link_of.entry(modality).or_insert_with(|| {
            links.push(Link {
                modality,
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
