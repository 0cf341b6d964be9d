//! Gathers what a theory says of its agents, and turns claims into goals about their system.

use anml_kernel::{AgentAction, AgentSystem, DefinedAtom, Formula, Node, Program, Symbol, Term};
use anml_syntax::Span;
use anml_syntax::tree::{Declaration, DeclarationKind, ExprId};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expand::{Call, Closure};
use super::formula::Mentions;
use super::load::Item;
use super::names::{Builtin, Thing};
use super::temporal::{Coming, Operator};
use super::{Elaborated, Elaborator, Fault, fail};
use crate::cast::{Cast, Kind};
use crate::theory::{Claim, Goal};

#[derive(Default)]
pub(super) struct System<'t> {
    pub(super) society: AgentSystem,
    pub(super) cast: Cast,
    has_blocks: bool,
    /// Each agent's block, and where it stands.
    pub(super) blocks: FxHashMap<Symbol, (usize, Span)>,
    /// Every action of a move or a command, and where it is first met.
    pub(super) deeds: IndexMap<Program, Span>,
    /// The blocks have been read, so there are no more of those.
    pub(super) is_read: bool,
    /// The block whose commands are being read.
    pub(super) reader: Option<usize>,
    /// How many actions' arguments are being read, one inside another.
    pub(super) message_depth: usize,

    /// The names of the variables of all blocks, and of the block whose names are being bound.
    pub(super) variable_names: FxHashSet<&'t str>,
    pub(super) own_variables: FxHashSet<&'t str>,
    /// By block and name.
    pub(super) families: IndexMap<(usize, &'t str), (usize, Kind)>,
    /// By the atom that names each.
    pub(super) variables: FxHashMap<Formula, usize>,

    /// With `reply` rules, the state `closed`.
    pub(super) closed_family: Option<usize>,
    pub(super) reply_places: Vec<Span>,

    /// Each with the atom that stands for it, operands first. So many have been spelt out.
    pub(super) deferred: IndexMap<Operator, Formula>,
    pub(super) spelt_count: usize,
    pub(super) deferred_names: FxHashSet<String>,
    pub(super) spellings: FxHashMap<Formula, Formula>,
    /// The atoms that `does` makes, each with where it was last written.
    pub(super) coming: FxHashMap<Formula, (Coming, Span)>,
    /// The actions and agents that have each text.
    pub(super) namesakes: FxHashMap<String, Vec<Coming>>,
    /// What to tell a user where each formula fails.
    pub(super) remarks: Vec<(Formula, crate::cast::Remark)>,
    histories: FxHashMap<Formula, Formula>,
    /// The definition of `closed` is being read.
    is_in_closed: bool,
}

impl<'t> Elaborator<'t> {
    pub(super) fn has_blocks(&self) -> bool {
        self.system.has_blocks
    }

    /// Blocks may speak of each other's variables, so those are known from the start.
    pub(super) fn notice_blocks(&mut self, items: &'t [Item]) {
        for item in items {
            if let Item::Declaration(Declaration { kind: DeclarationKind::Agent(block), .. }) = item {
                self.system.has_blocks = true;
                self.system
                    .variable_names
                    .extend(block.variables.iter().map(|variable| &*variable.family.name.text));
            }
        }
        if self.system.has_blocks {
            let first: Formula = self.terms.atom("(first)");
            self.system.society.defined_atoms.insert(first, DefinedAtom::Initial);
            let (initial, start): (Formula, Formula) = (self.initial(), self.start());
            self.system.spellings.insert(initial, first);
            self.system.spellings.extend(self.protocol_place.is_none().then_some((start, first)));
        }
    }

    /// Whether `formula` has something that only a state of the system settles.
    pub(super) fn speaks_of_system(&self, formula: Formula) -> bool {
        let System { society, deferred, coming, .. } = &self.system;
        (!deferred.is_empty() || self.has_blocks())
            && self.terms.atoms([formula]).iter().any(|atom| {
                society.defined_atoms.contains_key(atom)
                    || coming.contains_key(atom)
                    || deferred.values().any(|known| known == atom)
            })
    }

    /// Lowers a formula, and refuses a `does` that no temporal operator has taken.
    pub(super) fn lower_claim(&mut self, formula: Formula) -> Elaborated<Formula> {
        let lowered: Formula = self.lower(formula);
        let atoms: Vec<Formula> =
            if self.system.coming.is_empty() { Vec::new() } else { self.terms.atoms([lowered]) };
        match atoms.iter().find_map(|atom| self.system.coming.get(atom)) {
            Some(&(_, span)) => fail(
                span,
                "`does` is about the coming step, so it stands only right under `always`, `eventually`, `unless` or `until`",
                "for \"can happen now\", write `<a>true`",
            ),
            None => Ok(lowered),
        }
    }

    /// The same, with `done` said of single actions.
    pub(super) fn lower_for_system(&mut self, formula: Formula, span: Span) -> Elaborated<Formula> {
        let lowered: Formula = self.lower_claim(formula)?;
        for atom in self.terms.atoms([lowered]) {
            if let Node::Done(program) = *self.terms.node(atom) {
                let help: &str = "an agent's history is which actions have happened: write `done(a) & done(b)`, or keep the order in a variable";
                let actions: Vec<Program> = self
                    .options_of(program, span)
                    .or_else(|_| fail(span, "here `done` takes an action, or a choice of actions", help))?;
                let each: Vec<Formula> =
                    actions.into_iter().map(|action| self.terms.formula(Node::Done(action))).collect();
                self.system.histories.insert(atom, self.terms.any(each));
            }
        }
        Ok(self.terms.substitute(lowered, &mut self.system.histories))
    }

    /// The goal that `formula` holds in every reachable state of the system.
    pub(super) fn system_goal(&mut self, formula: Formula, span: Span) -> Elaborated<Goal> {
        let lowered: Formula = self.lower_for_system(formula, span)?;
        let is_attitude =
            |part: Formula| matches!(self.terms.node(part), Node::Believes(..) | Node::Intends(..));
        if self.terms.operands([lowered]).into_iter().filter_map(Term::formula).any(is_attitude) {
            return fail(
                span,
                "this claim mixes the agents' runs with beliefs or intentions",
                "for what an agent sees, write `K_i`; `B_i` and `I_i` mix only as `S -> A`, with `A` free of the runs",
            );
        }
        self.system.society.claims.push(lowered);
        Ok(Goal::System(lowered))
    }

    /// `deadlock-free` and the like, with blocks and no protocol.
    pub(super) fn property_of_blocks(&mut self, builtin: Builtin, call: &Call<'t>) -> Elaborated<Formula> {
        let (name, span): (&str, Span) = (&call.name.text, self.span(call.site));
        let closed: Formula = match self.names.thing("closed") {
            _ if matches!(
                builtin,
                Builtin::WellDefined | Builtin::Coherent | Builtin::Feasible | Builtin::Justified
            ) =>
            {
                return fail(
                    span,
                    format!("`{name}` is about a protocol, and this theory has none"),
                    "remove it",
                );
            }
            _ if self.system.is_in_closed => {
                let message: String = format!("`{name}` depends on `closed`, and so cannot define it");
                return fail(span, message, "define `closed` by the agents' variables, or by `done`");
            }
            Some((Thing::Define(define), _)) if define.parameters.is_empty() => {
                let body: Closure = Closure::closed(define.body);
                self.system.is_in_closed = true;
                let closed: Elaborated<Formula> = self.formula(body);
                self.system.is_in_closed = false;
                closed?
            }
            _ if builtin == Builtin::Terminates => Formula::TRUE,
            _ => {
                let message: String = format!("`{name}` needs to know where a run may properly stop");
                return fail(span, message, "say so: `define closed = …`");
            }
        };
        self.require_arity(call, 0)?;
        Ok(self.property_of(builtin, closed))
    }

    /// A block that nothing is claimed of still has ranges to keep.
    pub(super) fn range_claim(&mut self) -> Option<Claim> {
        let (name, goal): (String, Goal) = ("in-range".to_owned(), Goal::System(Formula::TRUE));
        self.has_blocks().then(|| Claim::built_in(name, goal))
    }

    /// That no run gets to a state where `target` holds.
    pub(super) fn unreachable(&mut self, target: ExprId) -> Elaborated<Goal> {
        let span: Span = self.tree.span(target);
        let (formula, mentions): (Formula, Mentions) = self.formula_with_mentions(Closure::closed(target))?;
        if !self.has_blocks() {
            if self.protocol_place.is_none() {
                return fail(span, "nothing runs in this theory", "give it `agent` blocks, or a protocol");
            }
            self.require_about_protocol(&[&mentions])?;
        }
        self.reachable_goal(!formula, mentions.system.is_some(), span)
    }

    /// The goal that `formula` holds in every reachable state: of the protocol alone, if that will do.
    pub(super) fn reachable_goal(
        &mut self,
        formula: Formula,
        needs_system: bool,
        span: Span,
    ) -> Elaborated<Goal> {
        if needs_system || self.has_blocks() {
            self.system_goal(formula, span)
        } else {
            self.lower_claim(formula).map(Goal::Reachable)
        }
    }

    /// `None` unless there are blocks, or a claim needs the protocol's system.
    pub(super) fn society(&mut self) -> Option<(AgentSystem, Cast)> {
        if !self.has_blocks() && self.system.society.claims.is_empty() || !self.errors.is_empty() {
            return None;
        }
        let actions: Vec<(Program, Span)> = self.system.deeds.clone().into_iter().collect();
        let deeds: Vec<Option<AgentAction>> = actions
            .into_iter()
            .map(|(action, span)| self.attempt(|this| this.described_deed(action, span)))
            .collect();
        self.system.society.actions = deeds.into_iter().collect::<Option<_>>()?;
        self.system.society.closed = self.compiled.as_ref().and_then(|compiled| compiled.statechart.closed);
        let mut commands: Vec<anml_kernel::Command> = std::mem::take(&mut self.system.society.commands);
        for command in &mut commands {
            command.guard = self.lower(command.guard);
            for anml_kernel::Assignment { value, .. } in &mut command.assignments {
                if let anml_kernel::Value::Truth(formula) = value {
                    *formula = self.lower(*formula);
                }
            }
        }
        for (formula, remark) in std::mem::take(&mut self.system.remarks) {
            let lowered: Formula = self.lower(formula);
            let lowered: Formula = self.terms.substitute(lowered, &mut self.system.histories);
            self.system.cast.remarks.entry(lowered).or_insert(remark);
        }
        let System { society, cast, .. } = std::mem::take(&mut self.system);
        Some((AgentSystem { commands, ..society }, cast))
    }

    /// What a warning about a claim asks, lowered as that claim is.
    pub(super) fn lower_like(&mut self, goal: &Goal, formula: Formula, span: Span) -> Result<Formula, Fault> {
        match goal {
            Goal::System(_) => self.system_goal(formula, span).map(|goal| goal.formula()),
            Goal::Reachable(_) => Ok(self.lower(formula)),
            Goal::Valid(_) => Ok(formula),
        }
    }
}
