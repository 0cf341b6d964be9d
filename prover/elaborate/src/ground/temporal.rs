//! Spells out knowledge, the temporal operators and `legal` as formulas of dynamic logic, and
//! rewrites a formula about runs over what the kernel keeps in a state.

use anml_kernel::{Formula, Node, Program, ProgramNode, Symbol, Terms};
use anml_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::grounder::Grounder;
use super::vocabulary::{Coming, Generated, MAX_SPELLING_BYTES, Temporal};
use crate::cast::{Checked, RemarkKind};
use crate::fault::{Elaborated, fail};
use crate::fold::settle;
use crate::hazard::Moment;
use crate::print::{print_formula, print_program};

impl Grounder<'_> {
    /// The atom that stands for `operator` until a formula is lowered.
    pub(crate) fn deferred(&mut self, operator: Temporal) -> Formula {
        let mut is_new = false;
        let atom: Formula = self.vocabulary.generated(Generated::Deferred(operator), |terms| {
            is_new = true;
            text_of(terms, operator)
        });
        self.deferred.uses += 1;
        if is_new {
            self.deferred.pending.push((operator, atom));
            if let Some(text) =
                failure_of(self.terms(), operator).filter(|text| text.len() < MAX_SPELLING_BYTES)
            {
                self.remark(atom, RemarkKind::Other, text);
            }
        }
        atom
    }

    /// Beside agents, a run starts in one of the system's first states.
    pub(crate) fn start_with_agents(&mut self) {
        let first: Formula = self.vocabulary.first();

        let (initial, start) = (self.vocabulary.initial(), self.vocabulary.start());
        self.deferred.spellings.insert(initial, first);
        self.deferred.spellings.extend(self.theory.protocol.is_none().then_some((start, first)));
    }

    /// Rewrites a formula over the bits, with its temporal operators spelt out. It may still have undefined parts.
    pub(crate) fn spell_out(&mut self, formula: Formula) -> Formula {
        for (operator, atom) in std::mem::take(&mut self.deferred.pending) {
            let operator: Temporal = self.with_operands_spelt(operator);
            let spelt: Formula = self.spelling(operator);
            self.deferred.spellings.insert(atom, spelt);
        }
        let formula: Formula = self.spelt_out(formula);
        let mut formula: Formula = self.with_comparisons_spelt(formula);
        let of_protocol = self.protocol.iter_mut().map(|protocol| &mut protocol.lowering);
        for replaced in
            of_protocol.chain([&mut self.deferred.of_agents]).filter(|replaced| !replaced.is_empty())
        {
            formula = self.vocabulary.terms.substitute(formula, replaced);
        }
        formula
    }

    /// Lowers a formula on which no verdict rests but its own. It is false where it has no value.
    pub(crate) fn lower(&mut self, formula: Formula) -> Formula {
        self.lower_histories(formula);
        self.checked(formula, &mut Self::spell_out).formula
    }

    /// Lowers a formula about runs. It refuses a `does` that no temporal operator has taken, and a `done` that no
    /// history has.
    pub(crate) fn lower_checked(&mut self, formula: Formula, span: Span) -> Elaborated<Checked> {
        if !self.lower_histories(formula) {
            let help = "a run's history is which actions have happened: write `done(a) & done(b)`, or keep the order in a variable";
            return fail(span, "here `done` takes an action, or a choice of actions", help);
        }
        let lowered: Checked = self.checked(formula, &mut Self::spell_out);
        match self.does_atoms(lowered.formula).first() {
            Some((atom, _)) => fail(
                self.deferred.does_sites[atom],
                "`does` is about the coming step, so it stands only right under `always`, `eventually`, `unless` or `until`",
                "for \"can happen now\", write `<a>true`",
            ),
            None => Ok(lowered),
        }
    }

    /// Lowers a claim or a part of one, and notes where it has no value.
    pub(crate) fn lower_claim(&mut self, formula: Formula, span: Span) -> Elaborated<Formula> {
        let Checked { formula, hazards } = self.lower_checked(formula, span)?;
        self.findings.hazards.extend(hazards);
        Ok(formula)
    }

    /// Has each `done` of a choice lowered to those of its actions. Returns `false` if a `done` is of neither.
    fn lower_histories(&mut self, formula: Formula) -> bool {
        let spelt: Formula = self.spell_out(formula);
        let mut choices: Vec<(Formula, Formula)> = Vec::new();
        for atom in self.terms().atoms([spelt]) {
            if let Node::Done(program) = *self.terms().node(atom)
                && self.terms().as_action(program).is_none()
            {
                let Some(actions) = self.single_actions(program) else { return false };
                let each: Vec<Formula> =
                    actions.into_iter().map(|it| self.terms().formula(Node::Done(it))).collect();
                choices.push((atom, self.terms().any(each)));
            }
        }
        if !choices.is_empty() {
            // What was remembered of the formulas over those atoms no longer holds.
            let terms: &Terms = &self.vocabulary.terms;
            self.deferred
                .of_agents
                .retain(|&known, _| matches!(terms.node(known), Node::Atom(_) | Node::Done(_)));
            self.deferred.of_agents.extend(choices);
        }
        true
    }

    fn spelt_out(&mut self, formula: Formula) -> Formula {
        if self.deferred.spellings.is_empty() {
            return formula;
        }
        self.vocabulary.terms.substitute(formula, &mut self.deferred.spellings)
    }

    fn with_operands_spelt(&mut self, operator: Temporal) -> Temporal {
        // An operator that stood in a message has operands in the form of a name.
        let mut spelt = |operand: Formula| {
            let unmarked: Formula = self.terms().unmarked(operand);
            self.spelt_out(unmarked)
        };
        match operator {
            Temporal::Knows(agent, body) => Temporal::Knows(agent, spelt(body)),
            Temporal::Next(body) => Temporal::Next(spelt(body)),
            Temporal::Always(kept) => Temporal::Always(spelt(kept)),
            Temporal::Eventually(goal) => Temporal::Eventually(spelt(goal)),
            Temporal::Unless(kept, goal) => Temporal::Unless(spelt(kept), spelt(goal)),
            Temporal::Until(kept, goal) => Temporal::Until(spelt(kept), spelt(goal)),
            Temporal::Legal(_) => operator,
        }
    }

    /// The formula that `operator` abbreviates. Its operands have no deferred operators.
    pub(super) fn spelling(&mut self, operator: Temporal) -> Formula {
        match operator {
            Temporal::Knows(agent, body) => {
                let alike: Program = self.looks_alike(agent);
                self.terms().boxed(alike, body)
            }
            Temporal::Next(body) => {
                let go: Program = self.go(Formula::TRUE);
                self.terms().boxed(go, body)
            }
            Temporal::Always(kept) => self.unless(kept, Formula::FALSE),
            Temporal::Eventually(goal) => self.eventually(goal),
            Temporal::Unless(kept, goal) => self.unless(kept, goal),
            Temporal::Until(kept, goal) => {
                let both = [self.unless(kept, goal), self.eventually(goal)];
                self.terms().all(both)
            }
            Temporal::Legal(action) => {
                let guards = self.protocol.iter().flat_map(|protocol| {
                    let moves = protocol.kernel.moves();
                    protocol.kernel.labelled(action).iter().map(|&position| moves[position as usize].guard)
                });
                // A move that would err is offered all the same. It is an error only if it is tried.
                let hazards = self.protocol.iter().flat_map(|protocol| &protocol.hazards);
                let erring = hazards.filter(|it| it.moment == Moment::Step(action)).map(|it| it.condition);
                self.vocabulary.terms.any(guards.chain(erring))
            }
        }
    }

    /// The program that leads to every reachable state that looks the same to `agent`.
    fn looks_alike(&mut self, agent: Symbol) -> Program {
        let view: Program = self.vocabulary.generated_action(agent, "(view)");
        self.agents.cast.views.insert(view, agent);
        self.terms().program(ProgramNode::Star(view))
    }

    /// No run can go on for ever without `goal`, where a finished run idles for ever.
    fn eventually(&mut self, goal: Formula) -> Formula {
        let waiting: Program = self.go(!goal);
        self.terms().formula(Node::Halts(waiting))
    }

    fn unless(&mut self, kept: Formula, goal: Formula) -> Formula {
        let broken: Formula = self.terms().all([!kept, !goal]);
        let steps: Program = if goal == Formula::FALSE {
            self.steps()
        } else {
            let waiting: Program = self.go(!goal);
            self.terms().program(ProgramNode::Star(waiting))
        };
        // Some step is always possible, if only idling, so only `does` needs the last one.
        let unbroken: Formula = if self.does_atoms(broken).is_empty() {
            !broken
        } else {
            let breaking: Program = self.go(broken);
            self.terms().boxed(breaking, Formula::FALSE)
        };
        self.terms().boxed(steps, unbroken)
    }

    fn does_atoms(&self, formula: Formula) -> Vec<(Formula, Coming)> {
        if self.deferred.does_sites.is_empty() {
            return Vec::new();
        }
        let coming = |atom: Formula| match self.vocabulary.origin(atom) {
            Some(&Generated::Does(coming)) => Some((atom, coming)),
            _ => None,
        };
        self.vocabulary.terms.atoms([formula]).into_iter().filter_map(coming).collect()
    }

    /// Any step where `condition` holds. The actions that it treats alike share a branch.
    fn go(&mut self, condition: Formula) -> Program {
        let step: Program = self.step();
        let asked: Vec<(Formula, Coming)> = self.does_atoms(condition);
        let terms: &mut Terms = &mut self.vocabulary.terms;
        let finished: Formula = terms.boxed(step, Formula::FALSE);
        let idle: Program = terms.program(ProgramNode::Test(finished));
        let mut branches: IndexMap<Formula, Vec<Program>> = IndexMap::new();
        if asked.is_empty() {
            branches.insert(condition, vec![step, idle]);
        } else {
            for &action in self.agents.actions.keys().chain([&idle]) {
                let holds = |coming: Coming| match (coming, terms.as_action(action)) {
                    (_, None) => false,
                    (Coming::Is(asked), Some(_)) => asked == action || asked == step,
                    (Coming::By(agent), Some(action)) => action.performer == Some(agent),
                };
                let mut values: FxHashMap<Formula, Formula> = asked
                    .iter()
                    .map(|&(atom, coming)| (atom, Formula::FALSE.negated_if(holds(coming))))
                    .collect();
                branches.entry(settle(terms, condition, &mut values)).or_default().push(action);
            }
        }
        let mut options: Vec<Program> = Vec::new();
        for (condition, mut actions) in
            branches.into_iter().filter(|&(condition, _)| condition != Formula::FALSE)
        {
            // The kernel follows a choice of nothing but actions in one pass.
            let idles: Option<Program> = actions.pop_if(|last| *last == idle);
            let acts: Option<Program> = (!actions.is_empty()).then(|| choice(terms, actions));
            let test: Program = terms.program(ProgramNode::Test(condition));
            let rest: Program = choice(terms, acts.into_iter().chain(idles).collect());
            options.push(terms.program(ProgramNode::Sequence(test, rest)));
        }
        choice(terms, options)
    }
}

fn choice(terms: &mut Terms, options: Vec<Program>) -> Program {
    match options[..] {
        [] => terms.program(ProgramNode::Test(Formula::FALSE)),
        [only] => only,
        _ => terms.program(ProgramNode::Choice(options.into())),
    }
}

fn text_of(terms: &Terms, operator: Temporal) -> String {
    let text = |formula: Formula| print_formula(terms, formula);
    match operator {
        Temporal::Knows(agent, body) => match terms.node(body) {
            Node::And(operands) | Node::Marked(_, operands) if operands.len() > 1 => {
                format!("K_{} ({})", terms.name(agent), text(body))
            }
            _ => format!("K_{} {}", terms.name(agent), text(body)),
        },
        Temporal::Next(body) => format!("next({})", text(body)),
        Temporal::Always(body) => format!("always({})", text(body)),
        Temporal::Eventually(goal) => format!("eventually({})", text(goal)),
        Temporal::Unless(kept, goal) => format!("unless({}, {})", text(kept), text(goal)),
        Temporal::Until(kept, goal) => format!("until({}, {})", text(kept), text(goal)),
        Temporal::Legal(action) => format!("legal({})", print_program(terms, action)),
    }
}

/// What to tell a user where `operator` fails, if that says more than the run does.
fn failure_of(terms: &Terms, operator: Temporal) -> Option<String> {
    let text = |formula: Formula| print_formula(terms, formula);
    Some(match operator {
        Temporal::Knows(agent, body) => {
            format!("{} does not know `{}` there.", terms.name(agent), text(body))
        }
        Temporal::Eventually(goal) => format!("`{}` never comes to hold.", text(goal)),
        Temporal::Unless(kept, goal) => format!("`{}` fails before `{}` holds.", text(kept), text(goal)),
        Temporal::Until(kept, goal) => {
            format!("`{}` does not last until `{}` holds.", text(kept), text(goal))
        }
        Temporal::Next(_) | Temporal::Always(_) | Temporal::Legal(_) => return None,
    })
}
