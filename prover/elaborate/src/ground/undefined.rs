//! Terms that have no value in some states, such as a quotient by a variable that is 0.
//!
//! Such a term leaves an atom of its own in the formula around it. A formula has a value if it comes out the same
//! whether those atoms count for it or against it. So `y > 0 & x / y > 1` always has one.

use std::sync::Arc;

use anml_kernel::{Formula, Node, Program, ProgramNode, Temporal, Terms, deep};
use anml_syntax::Span;
use rustc_hash::FxHashMap;

use super::grounder::Grounder;
use super::vocabulary::Generated;
use crate::cast::Checked;
use crate::fault::{Elaborated, fail};
use crate::hazard::{Hazard, Moment, Problem};
use crate::statechart::short_place;

impl Grounder<'_> {
    /// The text at `span`, in quotes, with its place.
    pub(crate) fn quote(&self, span: Span) -> Arc<str> {
        format!("`{}` at {}", self.sources.one_line(span), short_place(&self.sources.place(span))).into()
    }

    /// Returns a formula that has no value where `condition` holds, and is false elsewhere.
    pub(crate) fn undefined_where(
        &mut self,
        condition: Formula,
        message: &str,
        span: Span,
    ) -> Elaborated<Formula> {
        if condition == Formula::FALSE {
            return Ok(condition);
        }
        if !self.theory.has_runs() {
            return fail(
                span,
                format!("this may have no value: {message}"),
                "keep the count out of this place",
            );
        }
        self.mentions.add_protocol(span);
        let number: usize = self.deferred.undefined.len();
        let atom: Formula =
            self.vocabulary.generated(Generated::Undefined(number), |_| format!("(undefined {number})"));
        let problem = Problem::Undefined(message.into());
        let hazard = Hazard { condition, problem, source: self.quote(span), moment: Moment::Now };
        self.deferred.undefined.insert(atom, hazard);
        Ok(self.terms().all([condition, atom]))
    }

    /// Returns `formula`, but with no value where `undefined` has none.
    pub(super) fn unless_undefined(&mut self, undefined: Formula, formula: Formula) -> Formula {
        let defined: Formula = self.terms().all([!undefined, formula]);
        self.terms().any([undefined, defined])
    }

    /// Lowers a formula by `lower`, and sets apart the states where it has no value.
    pub(crate) fn checked(
        &mut self,
        formula: Formula,
        lower: &mut dyn FnMut(&mut Self, Formula) -> Formula,
    ) -> Checked {
        let formula: Formula = lower(self, formula);
        if self.deferred.undefined.is_empty() {
            return Checked { formula, hazards: Vec::new() };
        }
        let atoms: Vec<Formula> = self.vocabulary.terms.atoms([formula]);
        let mut hazards: Vec<Hazard> =
            atoms.iter().filter_map(|atom| self.deferred.undefined.get(atom)).cloned().collect();
        let Some(first) = hazards.first().cloned() else { return Checked { formula, hazards } };
        hazards.iter_mut().for_each(|hazard| hazard.condition = lower(self, hazard.condition));
        let terms: &mut Terms = &mut self.vocabulary.terms;
        let mut bounds = Bounds { terms, undefined: &self.deferred.undefined, known: FxHashMap::default() };
        let (surely, possibly) = (bounds.surely(formula), !bounds.surely(!formula));
        let has_no_value: Formula = bounds.terms.all([possibly, !surely]);
        for hazard in &mut hazards {
            let cause: Formula = bounds.surely(hazard.condition);
            hazard.condition = bounds.terms.all([cause, has_no_value]);
        }
        // Under a modal operator the cause lies in another state.
        hazards.extend(bounds.terms.is_modal(formula).then_some(Hazard { condition: has_no_value, ..first }));
        Checked { formula: surely, hazards }
    }
}

struct Bounds<'a> {
    terms: &'a mut Terms,
    undefined: &'a FxHashMap<Formula, Hazard>,
    known: FxHashMap<Formula, Formula>,
}

impl Bounds<'_> {
    /// Says that `formula` holds whatever values its undefined parts are given.
    fn surely(&mut self, formula: Formula) -> Formula {
        if let Some(&known) = self.known.get(&formula) {
            return known;
        }
        let is_denied: bool = formula.is_negated();
        let bound =
            |this: &mut Self, part: Formula| this.surely(part.negated_if(is_denied)).negated_if(is_denied);
        let unsigned: Formula = deep(|| match self.terms.node(formula).clone() {
            Node::And(operands) => {
                let operands: Vec<Formula> = operands.iter().map(|&operand| bound(self, operand)).collect();
                self.terms.all(operands)
            }
            Node::Box(program, body) => {
                let (program, body) = (self.runs(program, is_denied), bound(self, body));
                self.terms.boxed(program, body)
            }
            Node::Halts(program) => {
                let program: Program = self.runs(program, is_denied);
                self.terms.formula(Node::Halts(program))
            }
            // Each operand counts for the whole, but for the fairness, which has a value everywhere.
            Node::Temporal(operator) => {
                let operator: Temporal = match operator {
                    Temporal::Does(_) => operator,
                    Temporal::Next(next) => Temporal::Next(bound(self, next)),
                    Temporal::Until(kept, goal) => Temporal::Until(bound(self, kept), bound(self, goal)),
                    Temporal::EveryRun { fair, body } => Temporal::EveryRun { fair, body: bound(self, body) },
                };
                self.terms.temporal(operator)
            }
            Node::Included(part, whole) => {
                let node = Node::Included(self.runs(part, is_denied), self.runs(whole, !is_denied));
                self.terms.formula(node)
            }
            _ if self.undefined.contains_key(&formula.unsigned()) => Formula::FALSE.negated_if(is_denied),
            _ => formula.unsigned(),
        });
        *self.known.entry(formula).or_insert(unsigned.negated_if(is_denied))
    }

    /// The runs that `program` has surely, or else possibly.
    fn runs(&mut self, program: Program, is_sure: bool) -> Program {
        let node: ProgramNode = deep(|| match self.terms.program_node(program).clone() {
            ProgramNode::Test(test) => {
                ProgramNode::Test(self.surely(test.negated_if(!is_sure)).negated_if(!is_sure))
            }
            ProgramNode::Sequence(first, second) => {
                ProgramNode::Sequence(self.runs(first, is_sure), self.runs(second, is_sure))
            }
            ProgramNode::Choice(options) => {
                ProgramNode::Choice(options.iter().map(|&it| self.runs(it, is_sure)).collect())
            }
            ProgramNode::Star(repeated) => ProgramNode::Star(self.runs(repeated, is_sure)),
            primitive => primitive,
        });
        self.terms.program(node)
    }
}
