//! `intro`, `split`, `cases` and `have`.

use anml_elaborate::script::Tactic;
use anml_kernel::{Formula, Lemma, Node, ProgramNode};

use super::goal::{Goal, Hypothesis};
use super::runner::{TacticResult, TacticRunner, misfit};

impl TacticRunner<'_, '_> {
    /// Returns what to assume for a target, and what is then to be proved.
    fn premise_and_rest(&mut self, target: Formula) -> Option<(Formula, Formula)> {
        let is_negation = |operands: &[Formula]| {
            operands.iter().all(|&operand| operand.is_negated() && self.operands(!operand).is_none())
        };
        match self.node(target) {
            Node::True => None,
            Node::And(denied) if target.is_negated() => {
                let premise: Formula = *denied.first()?;
                let rest: Vec<Formula> = denied[1..].to_vec();
                Some((premise, !self.terms().all(rest)))
            }
            // This is `!(p | q)`.
            Node::And(operands) if is_negation(operands) => Some((!target, Formula::FALSE)),
            _ if target.is_negated() => Some((!target, Formula::FALSE)),
            &Node::Box(program, body) => match *self.terms().program_node(program) {
                ProgramNode::Test(test) => Some((test, body)),
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn intro_one(&mut self, goal: &Goal, name: Option<&str>) -> TacticResult<Goal> {
        let Some((premise, rest)) = self.premise_and_rest(goal.target) else {
            let help: &str = match self.operands(goal.target) {
                Some(_) => "`split` takes `&`, `<->` and `forall` apart",
                None => "`hint` lists the tactics that apply",
            };
            return misfit("the goal is no implication or negation", help);
        };
        let lemmas: Vec<Lemma> = [self.definition(goal.target), self.definition(rest)].concat();
        Ok(self.extend(goal, goal.with_target(rest).assuming(name, premise), lemmas, |_, lemmas| lemmas))
    }

    /// Assumes a premise under each name. If there are more names than premises, they take the
    /// conjuncts of one.
    pub(super) fn intro(&mut self, goal: &Goal, names: &[String]) -> TacticResult<Goal> {
        let mut goal = self.intro_one(goal, names.first().map(String::as_str))?;
        let mut named: usize = 1;
        while named < names.len() {
            let last: Hypothesis = goal.hypotheses[goal.hypotheses.len() - 1].clone();
            let rests = std::iter::successors(Some(goal.target), |&rest| {
                self.operands(!rest)?;
                self.premise_and_rest(rest).map(|(_, rest)| rest)
            });
            let premises = rests.take(names.len()).count() - 1;
            match self.operands(last.formula) {
                Some(parts) if premises < names.len() - named && parts.len() > 1 => {
                    goal = self.split_hypothesis(&goal, &last, &parts, &names[named - 1..]);
                    named += parts.len() - 1;
                }
                _ => {
                    goal = self.intro_one(&goal, Some(&names[named]))?;
                    named += 1;
                }
            }
        }
        Ok(goal)
    }

    /// Assumes every premise, and each conjunct of one by itself.
    pub(super) fn intros(&mut self, goal: &Goal, names: &[String]) -> TacticResult<Goal> {
        if !names.is_empty() {
            return self.intro(goal, names);
        }
        let mut goal = goal.clone();
        loop {
            self.budget.check()?;
            goal = self.intro_one(&goal, None)?;
            let last: Hypothesis = goal.hypotheses[goal.hypotheses.len() - 1].clone();
            if let Some(parts) = self.operands(last.formula) {
                goal = self.split_hypothesis(&goal, &last, &parts, &[]);
            }
            if self.operands(!goal.target).is_none() {
                return Ok(goal);
            }
        }
    }

    fn split_hypothesis(
        &mut self,
        goal: &Goal,
        whole: &Hypothesis,
        parts: &[Formula],
        names: &[String],
    ) -> Goal {
        let lemmas: Vec<Lemma> = self.definition(whole.formula);
        let hypothesis = |(index, &part): (usize, &Formula)| {
            let lemma: Option<Lemma> =
                whole.lemma.map(|lemma| self.resolve(vec![part], vec![lemma, lemmas[index]]));
            (names.get(index).map(String::as_str), part, lemma)
        };
        let subgoal: Goal =
            goal.without(&whole.name).with_hypotheses(parts.iter().enumerate().map(hypothesis));
        self.reduce_to(goal, subgoal, lemmas)
    }

    pub(super) fn split(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Vec<Goal>> {
        if let Some(whole) = self.place(goal, tactic)? {
            return self.take_apart(goal, &whole, &tactic.names);
        }
        let Some(conjuncts) = self.terms().conjuncts(goal.target) else {
            let help: String =
                match goal.hypotheses.iter().find(|known| self.operands(known.formula).is_some()) {
                    _ if self.operands(!goal.target).is_some() => "`intro` assumes a premise".to_owned(),
                    Some(known) => format!("`split {}` takes that hypothesis apart", known.name),
                    None => "`hint` lists the tactics that apply".to_owned(),
                };
            return misfit("the goal is no conjunction or equivalence", help);
        };
        let join: Lemma = self.derivation().join(goal.target);
        Ok(self.reduce(
            goal,
            conjuncts.into_iter().map(|conjunct| goal.with_target(conjunct)).collect(),
            vec![join],
        ))
    }

    /// Takes a hypothesis apart: a conjunction becomes several hypotheses, and a disjunction several
    /// goals.
    fn take_apart(&mut self, goal: &Goal, whole: &Hypothesis, names: &[String]) -> TacticResult<Vec<Goal>> {
        if let Some(parts) = self.terms().conjuncts(whole.formula) {
            return Ok(vec![self.split_hypothesis(goal, whole, &parts, names)]);
        }
        let Some(denied) = self.terms().conjuncts(!whole.formula) else {
            return misfit(
                format!("`{}` is no conjunction, disjunction or implication", whole.name),
                "`hint` lists the tactics that apply",
            );
        };
        let case = |(index, &denied): (usize, &Formula)| match names.get(index).or(names.last()) {
            Some(name) => goal.without(&whole.name).assuming(Some(name), !denied),
            None => goal.replacing(&whole.name, !denied, None),
        };
        let join: Lemma = self.derivation().join(!whole.formula);
        Ok(self.reduce(goal, denied.iter().enumerate().map(case).collect(), vec![join]))
    }

    pub(super) fn cases(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Vec<Goal>> {
        let formula = self.operand(goal, tactic)?.unwrap_or(Formula::TRUE);
        let named: Option<&Hypothesis> = tactic.word.as_deref().and_then(|word| goal.hypothesis(word));
        if let Some(whole) = named.or_else(|| goal.hypotheses.iter().find(|known| known.formula == formula)) {
            return self.take_apart(goal, whole, &tactic.names);
        }
        let case = |name: Option<&String>, formula: Formula| {
            goal.clone().assuming(name.map(String::as_str), formula)
        };
        Ok(self.reduce(
            goal,
            vec![case(tactic.names.first(), formula), case(tactic.names.last(), !formula)],
            Vec::new(),
        ))
    }

    pub(super) fn have(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Vec<Goal>> {
        let formula = self.operand(goal, tactic)?.unwrap_or(Formula::TRUE);
        let afterwards: Goal = goal.clone().assuming(tactic.names.first().map(String::as_str), formula);
        Ok(self.reduce(goal, vec![goal.with_target(formula), afterwards], Vec::new()))
    }
}
