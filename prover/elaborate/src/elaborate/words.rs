//! The built-in names of agents and their runs, as formulas.

use anml_kernel::{DefinedAtom, Formula, Node, Program, ProgramNode, Property, Symbol};
use anml_syntax::Span;
use anml_syntax::tree::ExprId;

use super::acts::{Clause, FP, RE};
use super::expand::{Binding, Call, Callee, Closure, Head};
use super::formula::Mentions;
use super::names::{Meaning, Position, Thing};
use super::temporal::{Coming, Operator};
use super::{Elaborated, Elaborator, fail};
use crate::cast::{Remark, RemarkKind};
use crate::print::{print_formula, print_program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Stop,
    Skip,
    Illegal,
    Due,
    Legal,
    Does,
    Next,
    Unless,
    Until,
    Sincere,
    Effective,
    Committed,
    Obliged,
    WellFormed,
    OfRules(Property),
    /// The property of block 0 stands for that of any.
    OfAgent(Property),
}

const WELL_FORMED: [(&str, Property); 4] = [
    ("initiated", Property::Initiated),
    ("matching", Property::Matching),
    ("alternating", Property::Alternating),
    ("distinct-triggers", Property::DistinctTriggers),
];

impl Word {
    /// The last one stands for all that follow.
    pub(super) fn argument_positions(self) -> Vec<Position> {
        match self {
            Self::Next | Self::Unless | Self::Until => vec![Position::Formula],
            Self::Committed | Self::Obliged => vec![Position::Formula, Position::Program],
            Self::Due | Self::Legal | Self::Does => vec![Position::Program],
            _ => vec![Position::Data],
        }
    }
}

impl<'t> Elaborator<'t> {
    pub(super) fn agent_formula(&mut self, word: Word, call: &Call<'t>) -> Elaborated<Formula> {
        let span: Span = self.span(call.site);
        let argument = |at: usize| call.site.at(call.arguments[at]);
        match word {
            Word::Stop | Word::Skip | Word::Illegal => {
                let help: &str =
                    "`stop` ends a `reply` rule, `illegal(j)` is a trigger, and `i.skip` is an action";
                return fail(span, format!("`{}` is not a formula", call.name.text), help);
            }
            Word::WellFormed | Word::OfRules(_) => self.require_arity(call, 0)?,
            Word::Unless | Word::Until | Word::Committed | Word::Obliged => self.require_arity(call, 2)?,
            _ => self.require_arity(call, 1)?,
        }
        if word != Word::Committed {
            self.require_runs(&call.name.text, span)?;
        }
        let operator: Operator = match word {
            Word::Next => Operator::Next(self.formula(argument(0))?),
            Word::Unless => Operator::Unless(self.formula(argument(0))?, self.formula(argument(1))?),
            Word::Until => Operator::Until(self.formula(argument(0))?, self.formula(argument(1))?),
            Word::Due | Word::Legal => return self.of_each_action(word, call),
            Word::Does => return self.does(argument(0), span),
            Word::Sincere | Word::Effective => return self.respects(word, call),
            Word::Committed | Word::Obliged => return self.norm(word, [argument(0), argument(1)]),
            _ => return self.of_whole_theory(word, call),
        };
        Ok(self.deferred(operator))
    }

    /// For what is about the runs of a protocol or of agents, and so cannot define them.
    pub(super) fn require_runs(&mut self, name: &str, span: Span) -> Elaborated<()> {
        self.mentions.protocol.get_or_insert(span);
        if self.protocol_place.is_none() && !self.has_blocks() {
            let help: &str = "add `agent` blocks or a protocol's rules, or declare this name yourself";
            return fail(
                span,
                format!("`{name}` is about agents or a protocol, and this theory has neither"),
                help,
            );
        }
        if self.is_in_rule() {
            return fail(span, format!("`{name}` cannot stand in a rule"), "state it as a `theorem`");
        }
        Ok(())
    }

    /// The text of a rule is being read, and not that of a message in it.
    pub(super) fn is_in_rule(&self) -> bool {
        !self.rules_are_read && self.citations == 0 && self.system.message_depth == 0
    }

    pub(super) fn mention_system(&mut self, span: Span) {
        self.mentions.protocol.get_or_insert(span);
        self.mentions.system.get_or_insert(span);
    }

    pub(super) fn knowledge(
        &mut self,
        subscript: ExprId,
        body: ExprId,
        site: Closure,
    ) -> Elaborated<Formula> {
        let span: Span = self.span(site);
        if self.protocol_place.is_none() && !self.has_blocks() {
            let message: &str =
                "`K_` is what an agent sees of a system, and this theory has no `agent` block";
            return fail(
                span,
                message,
                "for belief, write `B_`; names that start with `K_` are kept for modal operators",
            );
        }
        self.require_runs("K_", span)?;
        self.mention_system(span);
        let [agent] = self.each_agent(site.at(subscript))?[..] else {
            return fail(
                self.tree.span(subscript),
                "expected one agent, but this is a group",
                "write `forall i in G: K_i …`",
            );
        };
        let body: Formula = self.formula(site.at(body))?;
        Ok(self.deferred(Operator::Knows(agent, body)))
    }

    /// `always(body)` or `eventually(body)`, unless its form can be given at once.
    pub(super) fn deferred_if_need_be(&mut self, operator: Operator) -> Option<Formula> {
        let needs_all_actions: bool =
            self.has_blocks() || !self.system.deferred.is_empty() || !self.system.coming.is_empty();
        (needs_all_actions && !self.is_in_rule()).then(|| self.deferred(operator))
    }

    fn fact(&mut self, name: &str, fact: DefinedAtom) -> Formula {
        let atom: Formula = self.terms.atom(name);
        self.system.society.defined_atoms.insert(atom, fact);
        atom
    }

    fn of_each_action(&mut self, word: Word, call: &Call<'t>) -> Elaborated<Formula> {
        let span: Span = self.span(call.site);
        let lacking: Option<&str> = match word {
            Word::Due => {
                (!self.has_blocks()).then_some("`due` is about replies, and this theory has no `agent` block")
            }
            _ => self
                .protocol_place
                .is_none()
                .then_some("`legal` is about a protocol, and this theory has none"),
        };
        if let Some(message) = lacking {
            return fail(span, message, "to ask whether an action can happen, write `<a>true`");
        }
        let mut each: Vec<Formula> = Vec::new();
        for action in self.actions_at(self.only_argument(call)?)? {
            each.push(match word {
                Word::Due => {
                    let text: String = self.distinct_text(Coming::Is(action));
                    self.fact(&format!("due({text})"), DefinedAtom::Due(action))
                }
                _ => self.deferred(Operator::Legal(action)),
            });
        }
        self.mentions.system = self.mentions.system.or((word == Word::Due).then_some(span));
        Ok(self.terms.any(each))
    }

    fn does(&mut self, closure: Closure, span: Span) -> Elaborated<Formula> {
        let mut asked: Vec<Coming> = Vec::new();
        self.for_options(closure, &mut |this, head, option| {
            use anml_syntax::tree::Expr;
            if let Head::Form(Expr::Numbered(..) | Expr::Set(_), _)
            | Head::Call(Call {
                callee:
                    Callee::Bound(Binding::Data(_))
                    | Callee::Global(Meaning { thing: Some(Thing::Data(_)), is_action: false, .. }),
                ..
            }) = head
            {
                asked.extend(this.each_agent(option)?.into_iter().map(Coming::By));
                return Ok(());
            }
            let program: Program = this.program(option)?;
            let is_step: bool = *this.terms.program_node(program) == ProgramNode::Step;
            let actions: Vec<Program> =
                if is_step { vec![program] } else { this.options_of(program, this.span(option))? };
            asked.extend(actions.into_iter().map(Coming::Is));
            Ok(())
        })?;
        let mut each: Vec<Formula> = Vec::new();
        for coming in asked {
            let text: String = self.distinct_text(coming);
            let atom: Formula = self.terms.atom(&format!("does({text})"));
            self.system.coming.insert(atom, (coming, span));
            each.push(atom);
        }
        Ok(self.terms.any(each))
    }

    /// An FP or an RE. One that no state settles must follow from the meanings in force.
    fn condition_in_state(&mut self, action: Program, clause: Clause, span: Span) -> Elaborated<Formula> {
        let outer: Mentions = std::mem::take(&mut self.mentions);
        let condition: Elaborated<Formula> = self.condition_of(action, clause, span);
        let inner: Mentions = std::mem::replace(&mut self.mentions, outer);
        let (condition, is_unsettled): (Formula, bool) =
            (condition?, if self.has_blocks() { inner.attitude } else { inner.outside_protocol() }.is_some());
        if is_unsettled && inner.protocol.is_none() && self.mentions.protocol.is_some() {
            return Ok(
                self.follows(condition, true, |this| format!("`{}`", print_formula(&this.terms, condition)))
            );
        }
        self.mentions.add(Mentions { actions: Vec::new(), ..inner });
        Ok(condition)
    }

    /// `sincere(i)` or `effective(i)`.
    fn respects(&mut self, word: Word, call: &Call<'t>) -> Elaborated<Formula> {
        let span: Span = self.span(call.site);
        if !self.system.is_read {
            return fail(
                span,
                format!("`{}` cannot stand in a command or a message", call.name.text),
                "state it as a `theorem`",
            );
        }
        let agents: Vec<Symbol> = self.each_agent(self.only_argument(call)?)?;
        let is_own = |action: &Program| {
            self.terms
                .as_action(*action)
                .and_then(|action| action.performer)
                .is_some_and(|performer| agents.contains(&performer))
        };
        let mut each: Vec<Formula> = Vec::new();
        for action in self.system.deeds.keys().copied().filter(is_own).collect::<Vec<Program>>() {
            let text: String = print_program(&self.terms, action);
            let (respected, remark): (Formula, String) = if word == Word::Sincere {
                let precondition: Formula = self.condition_in_state(action, FP, span)?;
                let impossible: Formula = self.terms.boxed(action, Formula::FALSE);
                (
                    self.terms.any([impossible, precondition]),
                    format!("`{text}` can happen there, although its FP fails."),
                )
            } else {
                let effect: Formula = self.condition_in_state(action, RE, span)?;
                let achieved: Formula = if effect == Formula::TRUE {
                    continue;
                } else {
                    self.deferred(Operator::Eventually(effect))
                };
                (self.terms.boxed(action, achieved), format!("`{text}` does not have its RE."))
            };
            self.system.remarks.push((
                respected,
                Remark {
                    kind: if word == Word::Sincere { RemarkKind::Insincere } else { RemarkKind::Other },
                    text: remark,
                },
            ));
            each.push(respected);
        }
        Ok(self.terms.all(each))
    }

    /// `committed(F, a)` or `obliged(F, a)`.
    fn norm(&mut self, word: Word, [premise, action]: [Closure; 2]) -> Elaborated<Formula> {
        let span: Span = self.span(action);
        let (premise, program): (Formula, Program) = (self.formula(premise)?, self.program(action)?);
        let (named, text): (Program, String) =
            (self.verbatim(|this| this.program(action))?, print_program(&self.terms, program));
        let done: Formula = self.terms.formula(Node::Done(named));
        self.mentions.atom.get_or_insert(span);
        self.mentions.protocol = self.mentions.protocol.or(self.has_blocks().then_some(span));
        let (kept, remark): (Formula, String) = if word == Word::Obliged {
            (
                self.deferred(Operator::Eventually(done)),
                format!("The obligation to do `{text}` is left open."),
            )
        } else {
            let mut ways: Vec<Formula> = vec![done];
            for option in self.options_of(program, span)? {
                ways.push(self.condition_in_state(option, FP, span)?);
            }
            (
                self.terms.any(ways),
                format!("The commitment to `{text}` cannot be kept there: it is not done, and its FP fails."),
            )
        };
        let norm: Formula = self.terms.any([!premise, kept]);
        self.system.remarks.push((
            norm,
            Remark {
                kind: if word == Word::Obliged { RemarkKind::Obligation } else { RemarkKind::Other },
                text: remark,
            },
        ));
        Ok(norm)
    }

    fn of_whole_theory(&mut self, word: Word, call: &Call<'t>) -> Elaborated<Formula> {
        let (span, name): (Span, &str) = (self.span(call.site), &call.name.text);
        self.mention_system(span);
        let is_about_replies: bool = !matches!(word, Word::OfAgent(_) | Word::OfRules(Property::Shallow));
        if is_about_replies && self.system.closed_family.is_none() {
            return fail(
                span,
                format!("`{name}` is about `reply` rules, and this theory has none"),
                "for other rules, ask for `well-defined`",
            );
        }
        if self.protocol_place.is_none() && word != Word::OfAgent(Property::Deterministic(0)) {
            return fail(
                span,
                format!("`{name}` is about a protocol, and this theory has none"),
                "add `reply` rules, or import a protocol",
            );
        }
        let mut properties: Vec<(String, Property)> = Vec::new();
        match word {
            Word::OfRules(property) => properties.push((name.to_owned(), property)),
            Word::OfAgent(property) => {
                let argument: Closure = self.only_argument(call)?;
                for agent in self.each_agent(argument)? {
                    let agent_name: &str = self.terms.name(agent);
                    let Some(&(block, _)) = self.system.blocks.get(&agent) else {
                        return match self.errors.is_empty() {
                            true => fail(
                                self.span(argument),
                                format!("`{agent_name}` has no block"),
                                format!("say what it does under `agent {agent_name}`"),
                            ),
                            false => Err(super::Fault::Reported),
                        };
                    };
                    properties.push((format!("{name}({agent_name})"), for_block(property, block)));
                }
            }
            _ => properties.extend(WELL_FORMED.map(|(name, property)| (name.to_owned(), property))),
        }
        // The space keeps these apart from every declared atom.
        let each: Vec<Formula> = properties
            .into_iter()
            .map(|(name, property)| self.fact(&format!("{name} "), DefinedAtom::Property(property)))
            .collect();
        Ok(self.terms.all(each))
    }
}

fn for_block(property: Property, block: usize) -> Property {
    match property {
        Property::Fits(_) => Property::Fits(block),
        Property::Covers(_) => Property::Covers(block),
        Property::Conforms(_) => Property::Conforms(block),
        Property::Exhaustive(_) => Property::Exhaustive(block),
        Property::Robust(_) => Property::Robust(block),
        Property::Deterministic(_) => Property::Deterministic(block),
        Property::Competent(_) => Property::Competent(block),
        other => other,
    }
}
