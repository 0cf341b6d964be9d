//! Knowledge, the temporal operators and `legal`, as formulas of dynamic logic.
//!
//! Their forms depend on all the moves and actions, and they may stand in messages, which are read
//! before those are known. So each is first an atom that is named by its text, and is spelt out
//! when a formula is lowered.

use anml_kernel::{Action, Formula, Node, Program, ProgramNode, Symbol, Terms, deep};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Elaborator;
use crate::cast::{Remark, RemarkKind};
use crate::print::{print_formula, print_program};

/// A longer text is cut short, or nesting would take quadratic room.
const MAX_NAME_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    Knows(Symbol, Formula),
    Next(Formula),
    Always(Formula),
    Eventually(Formula),
    Unless(Formula, Formula),
    Until(Formula, Formula),
    /// Of one action.
    Legal(Program),
}

/// What `does` says of the coming step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coming {
    /// An action, or `step`.
    Is(Program),
    By(Symbol),
}

impl Elaborator<'_> {
    /// The atom that stands for `operator` until it is lowered.
    pub(super) fn deferred(&mut self, operator: Operator) -> Formula {
        if let Some(&atom) = self.system.deferred.get(&operator) {
            return atom;
        }
        let text = |formula: Formula| print_formula(&self.terms, formula);
        let (mut name, remark): (String, Option<String>) = match operator {
            Operator::Knows(agent, body) => {
                let (agent, is_compound): (&str, bool) = (
                    self.terms.name(agent),
                    matches!(self.terms.node(body), Node::And(operands) if operands.len() > 1),
                );
                let operand: String = if is_compound { format!("({})", text(body)) } else { text(body) };
                (
                    format!("K_{agent} {operand}"),
                    Some(format!("{agent} does not know `{}` there.", text(body))),
                )
            }
            Operator::Next(body) => (format!("next({})", text(body)), None),
            Operator::Always(body) => (format!("always({})", text(body)), None),
            Operator::Eventually(goal) => (
                format!("eventually({})", text(goal)),
                Some(format!("`{}` never comes to hold.", text(goal))),
            ),
            Operator::Unless(kept, goal) => (
                format!("unless({}, {})", text(kept), text(goal)),
                Some(format!("`{}` fails before `{}` holds.", text(kept), text(goal))),
            ),
            Operator::Until(kept, goal) => (
                format!("until({}, {})", text(kept), text(goal)),
                Some(format!("`{}` does not last until `{}` holds.", text(kept), text(goal))),
            ),
            Operator::Legal(action) => (format!("legal({})", print_program(&self.terms, action)), None),
        };
        name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
        // Two formulas can have one text, and must not have one atom.
        if name.len() + 4 > MAX_NAME_BYTES || !self.system.deferred_names.insert(name.clone()) {
            name += &format!("…{}", self.system.deferred.len());
        }
        let atom: Formula = self.terms.atom(&name);
        self.system.deferred.insert(operator, atom);
        self.system.remarks.extend(
            remark
                .filter(|remark| remark.len() < MAX_NAME_BYTES)
                .map(|text| (atom, Remark { kind: RemarkKind::Other, text })),
        );
        atom
    }

    /// The text of an action or an agent, for the name of an atom. Two that print alike differ by primes.
    pub(super) fn distinct_text(&mut self, named: Coming) -> String {
        let text: String = match named {
            Coming::Is(action) => print_program(&self.terms, action),
            Coming::By(agent) => self.terms.name(agent).to_owned(),
        };
        let namesakes: &mut Vec<Coming> = self.system.namesakes.entry(text.clone()).or_default();
        let primes: usize = namesakes.iter().position(|&known| known == named).unwrap_or_else(|| {
            namesakes.push(named);
            namesakes.len() - 1
        });
        text + &"'".repeat(primes)
    }

    /// Spells out the deferred operators in `formula`.
    pub(super) fn spelt_out(&mut self, formula: Formula) -> Formula {
        while let Some((&operator, &atom)) = self.system.deferred.get_index(self.system.spelt_count) {
            let spelt: Formula = self.spelling(operator);
            self.system.spellings.insert(atom, spelt);
            self.system.spelt_count += 1;
        }
        if self.system.spellings.is_empty() { formula } else { self.inner(formula) }
    }

    fn inner(&mut self, formula: Formula) -> Formula {
        let formula = self.terms.unmarked(formula);
        self.terms.substitute(formula, &mut self.system.spellings)
    }

    fn spelling(&mut self, operator: Operator) -> Formula {
        match operator {
            Operator::Knows(agent, body) => {
                let name: Symbol = self.terms.symbol("(view)");
                let view: Program = self.terms.program(ProgramNode::Action(Action {
                    performer: Some(agent),
                    name,
                    arguments: [].into(),
                }));
                self.system.society.views.insert(view, agent);
                let (alike, body): (Program, Formula) =
                    (self.terms.program(ProgramNode::Star(view)), self.inner(body));
                self.terms.boxed(alike, body)
            }
            Operator::Next(body) => {
                let (go, body): (Program, Formula) = (self.go(Formula::TRUE), self.inner(body));
                self.terms.boxed(go, body)
            }
            Operator::Always(kept) => self.unless(kept, Formula::FALSE),
            Operator::Eventually(goal) => self.eventually(goal),
            Operator::Unless(kept, goal) => self.unless(kept, goal),
            Operator::Until(kept, goal) => {
                let both: [Formula; 2] = [self.unless(kept, goal), self.eventually(goal)];
                self.terms.all(both)
            }
            Operator::Legal(action) => {
                let protocol = self.compiled.as_ref().map(|compiled| &compiled.protocol);
                let guards = protocol.iter().flat_map(|protocol| {
                    protocol.labelled(action).iter().map(|&made| protocol.moves()[made as usize].guard)
                });
                self.terms.any(guards)
            }
        }
    }

    /// No run can go on for ever without `goal`, where a finished run idles for ever.
    pub(super) fn eventually(&mut self, goal: Formula) -> Formula {
        let waiting: Program = self.go(!goal);
        self.terms.formula(Node::Halts(waiting))
    }

    fn unless(&mut self, kept: Formula, goal: Formula) -> Formula {
        let broken: Formula = self.terms.all([!kept, !goal]);
        let steps: Program = if goal == Formula::FALSE {
            self.steps()
        } else {
            let waiting: Program = self.go(!goal);
            self.terms.program(ProgramNode::Star(waiting))
        };
        // Some step is always possible, if only idling, so only `does` needs the last one.
        let unbroken: Formula = if self.asks_what_comes(broken) {
            let breaking: Program = self.go(broken);
            self.terms.boxed(breaking, Formula::FALSE)
        } else {
            !self.inner(broken)
        };
        self.terms.boxed(steps, unbroken)
    }

    fn asks_what_comes(&self, formula: Formula) -> bool {
        !self.system.coming.is_empty()
            && self.terms.atoms([formula]).iter().any(|atom| self.system.coming.contains_key(atom))
    }

    /// Any step where `condition` holds. The actions that it treats alike share a branch.
    fn go(&mut self, condition: Formula) -> Program {
        let condition = self.terms.unmarked(condition);
        let step: Program = self.terms.program(ProgramNode::Step);
        let finished: Formula = self.terms.boxed(step, Formula::FALSE);
        let idle: Program = self.test(finished);
        let mut branches: IndexMap<Formula, Vec<Program>> = IndexMap::new();
        if self.asks_what_comes(condition) {
            let coming: Vec<Option<Program>> =
                self.system.deeds.keys().copied().map(Some).chain([None]).collect();
            for action in coming {
                let settled: Formula = settled(
                    &mut self.terms,
                    &self.system.coming,
                    action,
                    condition,
                    &mut FxHashMap::default(),
                );
                branches.entry(settled).or_default().push(action.unwrap_or(idle));
            }
        } else {
            branches.insert(condition, vec![step, idle]);
        }
        let mut options: Vec<Program> = Vec::new();
        for (condition, mut actions) in branches {
            // The kernel follows a choice of nothing but actions in one pass.
            let idles: Option<Program> = actions.pop_if(|last| *last == idle);
            let acts: Option<Program> = (!actions.is_empty()).then(|| self.choice(actions));
            let condition: Formula = self.inner(condition);
            let sequence: ProgramNode = ProgramNode::Sequence(
                self.test(condition),
                self.choice(acts.into_iter().chain(idles).collect()),
            );
            options.extend((condition != Formula::FALSE).then(|| self.terms.program(sequence)));
        }
        self.choice(options)
    }

    fn choice(&mut self, options: Vec<Program>) -> Program {
        match options[..] {
            [] => self.test(Formula::FALSE),
            [only] => only,
            _ => self.terms.program(ProgramNode::Choice(options.into())),
        }
    }
}

/// `formula` with each `does` outside modal operators settled for a step by `action`, or for idling.
fn settled(
    terms: &mut Terms,
    coming: &FxHashMap<Formula, (Coming, anml_syntax::Span)>,
    action: Option<Program>,
    formula: Formula,
    known: &mut FxHashMap<Formula, Formula>,
) -> Formula {
    let unsigned: Formula = formula.unsigned();
    let is_coming = |terms: &Terms, asked: Coming, action: Program| match asked {
        Coming::Is(asked) => asked == action || *terms.program_node(asked) == ProgramNode::Step,
        Coming::By(agent) => terms.as_action(action).is_some_and(|action| action.performer == Some(agent)),
    };
    let result: Formula = match (known.get(&unsigned), coming.get(&unsigned), terms.node(unsigned).clone()) {
        (Some(&result), ..) => result,
        (_, Some(&(asked, _)), _) => {
            Formula::FALSE.negated_if(action.is_some_and(|action| is_coming(terms, asked, action)))
        }
        (_, _, Node::And(operands)) => {
            let operands: Vec<Formula> = operands
                .iter()
                .map(|&operand| deep(|| settled(terms, coming, action, operand, known)))
                .collect();
            terms.all(operands)
        }
        _ => unsigned,
    };
    known.insert(unsigned, result);
    result.negated_if(formula.is_negated())
}
