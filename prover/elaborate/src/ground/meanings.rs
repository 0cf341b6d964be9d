//! Grounds the claims about what states mean: `coherent`, `feasible` and `justified`.

use anml_kernel::{Formula, Move, Node, Program, ProgramNode, deep};
use anml_syntax::Span;

use super::grounder::Grounder;
use super::mentions::{Mentions, refuse_mixed_clause};
use super::protocol::{DerivedMeaning, LabelledRules};
use crate::fault::{Elaborated, Fault, fail};
use crate::fold::{Values, settle, values_after};
use crate::print::print_program;
use crate::theory::Caution;
use crate::typed::expressions::{Clause, LabelId};
use crate::warning::Warning;

/// What a conclusion may draw on beside the axioms.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Basis {
    MeaningsInForce,
    Nothing,
}

/// What a move may draw on to justify the states that it enters.
struct Grounds {
    /// The RE, with the FP for a message.
    given: Formula,
    /// For a message: the meanings in force before it contradict what is given.
    clash: Option<Formula>,
    subject: String,
}

impl Grounder<'_> {
    /// That `conclusion` follows. `subject` is what to call it where it does not.
    fn follows(&mut self, conclusion: Formula, basis: Basis, subject: &str) -> Formula {
        self.findings.is_about_meanings = true;
        if conclusion == Formula::TRUE {
            return conclusion;
        }
        let follows = Node::Follows { conclusion, from_meanings: basis == Basis::MeaningsInForce };
        let follows: Formula = self.terms().formula(follows);
        if let Some(protocol) = &mut self.protocol {
            protocol.statechart.subjects.entry(follows).or_insert_with(|| subject.to_owned());
        }
        follows
    }

    /// That `conclusion` follows from the meanings in force, as a claim asks where `premise` holds.
    /// Anything follows from meanings that clash, so the claim relies on their coherence there.
    pub(crate) fn follows_where(
        &mut self,
        premise: Formula,
        conclusion: Formula,
        subject: String,
    ) -> Formula {
        if conclusion != Formula::TRUE {
            self.findings.reliances.push(premise);
        }
        self.follows(conclusion, Basis::MeaningsInForce, &subject)
    }

    pub(crate) fn coherent(&mut self) -> Formula {
        !self.follows(Formula::FALSE, Basis::MeaningsInForce, "`false`")
    }

    /// Grounds an FP or an RE for a claim about meanings.
    fn clause_of_move(&mut self, action: Program, clause: Clause, span: Span) -> Elaborated<Formula> {
        let (formula, mentions) = self.with_mentions(|this| this.clause(action, clause, span))?;
        match mentions.protocol {
            Some(span) if !self.theory.has_blocks => fail(
                span,
                "an FP or an RE cannot mention states or steps",
                "put the state in the rule's guard",
            ),
            _ => Ok(formula),
        }
    }

    /// What `feasible` asks of a move's program: the FP of each part of a sequence, and of some
    /// option of a choice.
    pub(crate) fn precondition(&mut self, program: Program, span: Span) -> Elaborated<Formula> {
        let each = |this: &mut Self, parts: &[Program]| -> Elaborated<Vec<Formula>> {
            parts.iter().map(|&part| deep(|| this.precondition(part, span))).collect()
        };
        match self.terms().program_node(program).clone() {
            ProgramNode::Action(_) => {
                self.clause_of_move(program, Clause::Precondition, span).map(|it| self.every_run(it))
            }
            ProgramNode::Sequence(first, second) => {
                each(self, &[first, second]).map(|both| self.terms().all(both))
            }
            ProgramNode::Choice(options) => each(self, &options).map(|options| self.terms().any(options)),
            _ => Ok(Formula::FALSE),
        }
    }

    fn labelled_rules(&self, label: LabelId, site: Span) -> Elaborated<(&str, LabelledRules)> {
        let (Some(protocol), Some(written)) = (&self.protocol, &self.theory.protocol) else {
            return Err(Fault::Reported);
        };
        let name: &str = &written.labels[label.0];
        match protocol.labelled.get(&label) {
            Some(rules) => Ok((name, rules.clone())),
            None => fail(
                site,
                format!("no rule with moves is labelled `{name}`"),
                format!("label a rule that has moves: `rule {name}: guard <-> [a] effect`"),
            ),
        }
    }

    pub(super) fn feasible(&mut self, label: LabelId, site: Span) -> Elaborated<Formula> {
        self.findings.is_about_meanings = true;
        let (name, rules) = self.labelled_rules(label, site)?;
        let subject = format!("what rule `{name}` requires");
        let mut conjuncts: Vec<Formula> = Vec::new();
        for requirement in rules.requirements {
            let met: Formula = if self.is_settled_by_state(requirement.needed, site)? {
                requirement.needed
            } else {
                self.follows_where(requirement.guard, requirement.needed, subject.clone())
            };
            conjuncts.push(self.terms().any([!requirement.guard, met]));
        }
        Ok(self.terms().all(conjuncts))
    }

    /// Beside agents, the state settles an FP that has no beliefs or intentions; without them, one about which
    /// moves have happened.
    fn is_settled_by_state(&mut self, precondition: Formula, site: Span) -> Elaborated<bool> {
        let mentions: Mentions = self.mentions_of(precondition, site);
        if !self.theory.has_blocks {
            return Ok(mentions.history.is_some()
                && mentions.outside_protocol().is_none()
                && mentions.actions.is_empty());
        }
        refuse_mixed_clause(&mentions, site).map(|()| mentions.attitude.is_none())
    }

    pub(super) fn justified(&mut self, label: LabelId, site: Span) -> Elaborated<Formula> {
        self.findings.is_about_meanings = true;
        let (_, rules) = self.labelled_rules(label, site)?;
        let protocol = self.protocol.as_ref().ok_or(Fault::Reported)?;
        let moves: Vec<Move> =
            rules.moves.iter().map(|&position| protocol.kernel.moves()[position].clone()).collect();
        let each = moves.iter().map(|written| self.justification(written, site));
        let each: Vec<Formula> = each.collect::<Elaborated<_>>()?;
        Ok(self.terms().all(each))
    }

    fn justification(&mut self, written: &Move, span: Span) -> Elaborated<Formula> {
        let protocol = self.protocol.as_ref().ok_or(Fault::Reported)?;
        let meant = written.writes.iter().filter_map(|write| protocol.meanings_of.get(&write.literal()?));
        let meant: Vec<Formula> = meant.flatten().copied().collect();
        let is_touched = |derived: &&DerivedMeaning| {
            written.writes.iter().any(|write| derived.support.binary_search(&write.bit).is_ok())
        };
        let touched: Vec<(Formula, Formula)> = protocol
            .derived_meanings
            .iter()
            .filter(is_touched)
            .map(|derived| (derived.state, derived.meaning))
            .collect();
        self.meter.spend(protocol.derived_meanings.len(), span)?;

        let grounds: Grounds = self.grounds(written, span)?;
        let meant: Formula = self.terms().all(meant);
        // What an act's RE implies does not depend on the state, and so is asked everywhere.
        let condition: Formula = if grounds.clash.is_some() { written.guard } else { Formula::TRUE };
        let mut conjuncts: Vec<Formula> = vec![self.justify(&grounds, condition, meant)];
        let mut after: Values = values_after(written.writes.iter().copied());
        for (state, meaning) in touched {
            // A derived state is entered where it comes to hold.
            let holds_after: Formula = settle(self.terms(), state, &mut after);
            let enters: Formula = self.terms().all([written.guard, !state, holds_after]);
            conjuncts.push(self.justify(&grounds, enters, meaning));
        }
        Ok(self.terms().all(conjuncts))
    }

    fn grounds(&mut self, written: &Move, span: Span) -> Elaborated<Grounds> {
        let action: String = print_program(self.terms(), written.action);
        let subject = format!("the meaning of what `{action}` enters");
        let effect: Formula = self.clause_of_move(written.action, Clause::Effect, span)?;
        if !self.vocabulary.is_message(written.action) {
            return Ok(Grounds { given: effect, clash: None, subject });
        }
        let precondition: Formula = self.clause_of_move(written.action, Clause::Precondition, span)?;
        let given: Formula = self.terms().all([precondition, effect]);
        let clash: Formula = self.follows(!given, Basis::MeaningsInForce, &subject);
        let message = format!(
            "the meanings in force before `{action}` can contradict its FP and RE, and are then left out"
        );
        let caution = Caution {
            formula: self.terms().all([written.guard, clash]),
            warns_if_possible: true,
            within: None,
            warning: Warning { code: "contradicted-meanings", message },
        };
        self.findings.cautions.push(caution);
        Ok(Grounds { given, clash: Some(clash), subject })
    }

    /// That `meant` follows from `grounds` wherever `condition` holds.
    fn justify(&mut self, grounds: &Grounds, condition: Formula, meant: Formula) -> Formula {
        let implied: Formula = self.terms().any([!grounds.given, meant]);
        let justified: Formula = match grounds.clash {
            None => self.follows(implied, Basis::Nothing, &grounds.subject),
            Some(clash) => {
                let with_meanings: Formula = self.follows_where(condition, implied, grounds.subject.clone());
                let alone: Formula = self.follows(implied, Basis::Nothing, &grounds.subject);
                let alone_if_need_be: Formula = self.terms().any([alone, !clash]);
                self.terms().all([with_meanings, alone_if_need_be])
            }
        };
        self.terms().any([!condition, justified])
    }
}
