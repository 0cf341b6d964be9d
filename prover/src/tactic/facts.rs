//! `apply` and `use`: hypotheses, axioms, instances of schemas and of principles, and earlier theorems.

use std::borrow::Cow;

use anml_elaborate::Goal as Claimed;
use anml_elaborate::notation::Connective;
use anml_elaborate::script::{Citation, Cited, Principle, Tactic};
use anml_kernel::{Formula, Law, Lemma, Node, Parameter, Program, Schema, Step, Term};
use anml_syntax::nearest;
use rustc_hash::{FxHashMap, FxHashSet};

use super::goal::{Goal, Hypothesis, Scope};
use super::matching::Matcher;
use super::principles::Axiom;
use super::runner::{HypothesisParts, TacticResult, TacticRunner, misfit, refuse};
use crate::verdict::derivation::Fact;

/// A fact is read as a rule only down to this many connectives.
const MAX_DEPTH: usize = 32;

/// A formula that can be cited, perhaps with parameters.
#[derive(Clone)]
pub(super) struct Source<'a> {
    pub(super) formula: Formula,
    pub(super) parameters: Cow<'a, [Parameter]>,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    /// A hypothesis, with its lemma if it holds everywhere.
    Hypothesis(Option<Lemma>),
    Law(Law),
    /// A position among the cited theorems, and the values of its open parameters if they were given.
    Theorem(usize, Option<Box<[Term]>>),
    /// The schema at this position, with the values that were given.
    Instance(usize, Box<[Term]>),
    /// Unless it was given, its body is the source's one parameter.
    Principle(Axiom),
    /// It is an instance of a schema only up to the folding of constants and negations.
    Search,
}

/// A way to read a fact as `premises ⊢ conclusion`, by a path through its connectives.
#[derive(Clone)]
struct Reading {
    conclusion: Formula,
    path: Vec<usize>,
}

/// What lies along the path of a reading.
struct Passed {
    /// The premises, innermost first.
    premises: Vec<Formula>,
    connectives: Vec<Formula>,
}

/// What gives the conclusion of a fit.
struct Followed {
    /// The premises that are left to prove.
    left: Vec<Formula>,
    /// The hypotheses that have the others.
    wholes: HypothesisParts,
    lemmas: Vec<Lemma>,
}

/// A reading that gives what was wanted.
struct Fit<'a> {
    source: Source<'a>,
    values: Box<[Term]>,
    path: Vec<usize>,
    /// How many of its premises are not evident, and then whether it would have fitted any goal.
    cost: (usize, bool),
}

impl<'a> TacticRunner<'_, 'a> {
    /// Returns what a name stands for. One label may be on several axioms, and a schema is one for each
    /// agent.
    pub(super) fn sources(&mut self, goal: &Goal, citation: &Citation) -> TacticResult<Vec<Source<'a>>> {
        let name: &str = &citation.name;
        let only = |formula: Formula, origin: Origin| {
            Ok(vec![Source { formula, parameters: Cow::default(), origin }])
        };
        if let Some(known) = goal.hypothesis(name).filter(|_| !has_arguments(citation)) {
            return only(known.formula, Origin::Hypothesis(known.lemma));
        }
        let laws: Vec<Source<'a>> = self.laws(name);
        match (&citation.cited, goal.scope) {
            _ if self.theory.labels.left_out.contains(name) => refuse(
                format!("this claim is judged without `{name}`"),
                "take that label out of its `without`",
            ),
            (Cited::Unusable(reason), _) => refuse(reason, "cite an axiom, a schema or an earlier theorem"),
            (&Cited::Theorem(position, ref values), scope) => {
                let general: Source<'a> = self.theorem(position, scope, name)?;
                let formula: Formula = self.instance(&general, values);
                only(formula, Origin::Theorem(position, Some(values[..].into())))
            }
            (Cited::General(positions, _), scope) => {
                let (fitting, other): (Vec<_>, Vec<_>) = positions
                    .clone()
                    .map(|position| self.theorem(position, scope, name))
                    .partition(Result::is_ok);
                if fitting.is_empty() { other } else { fitting }.into_iter().collect()
            }
            (Cited::Laws, _) if laws.is_empty() => {
                let known = goal
                    .hypotheses
                    .iter()
                    .map(|known| &*known.name)
                    .chain(self.theory.labels.names.iter().map(String::as_str))
                    .chain(Principle::all().map(|principle| principle.name()));
                let help: String = match nearest(name, known) {
                    Some(other) => format!("did you mean `{other}`?"),
                    None => {
                        "name one by its label; `have A` assumes a formula that you then prove".to_owned()
                    }
                };
                refuse(format!("no hypothesis, axiom, schema or earlier theorem is named `{name}`"), help)
            }
            (_, Scope::Protocol) => not_about_protocol(name),
            (&Cited::Principle(principle, given), _) if laws.is_empty() => {
                self.principle(goal, principle, given)
            }
            (&Cited::Instance(instance), _) => {
                for law in laws {
                    let found = Matcher::new(&law.parameters).matching(self.terms(), law.formula, instance);
                    match (found.and_then(|found| found.values()), law.origin) {
                        (Some(values), Origin::Law(Law::Schema(schema))) => {
                            return only(instance, Origin::Instance(schema, values));
                        }
                        (Some(_), origin) => return only(instance, origin),
                        (None, _) => {}
                    }
                }
                only(instance, Origin::Search)
            }
            _ => Ok(laws),
        }
    }

    /// Returns the principle for the given program and formula, or else for each program of the goal that has it.
    fn principle(
        &mut self,
        goal: &Goal,
        principle: Principle,
        given: Option<(Program, Formula)>,
    ) -> TacticResult<Vec<Source<'a>>> {
        let (programs, body, parameters): (Vec<Program>, Formula, Vec<Parameter>) = match given {
            Some((program, body)) => {
                let program: Program = self.terms().unmarked_program(program);
                self.require_principle(principle, program)?;
                (vec![program], self.terms().unmarked(body), Vec::new())
            }
            None => {
                let body: Formula = self.terms().formula(Node::Variable(0));
                (self.programs_for(goal, principle)?, body, vec![Parameter::Formula(body)])
            }
        };
        let source = |program: Program| {
            let axiom = Axiom { principle, program, body };
            let formula: Formula = axiom.implication(self.terms());
            Source { formula, parameters: parameters.clone().into(), origin: Origin::Principle(axiom) }
        };
        Ok(programs.into_iter().map(source).collect())
    }

    fn theorem(&self, position: usize, scope: Scope, name: &str) -> TacticResult<Source<'a>> {
        let anml_elaborate::Lemma { claim, parameters } = &self.theory.lemmas[position];
        match (&claim.goal, scope) {
            (&Claimed::Valid(formula), Scope::Theory) => {
                Ok(Source { formula, parameters: parameters.into(), origin: Origin::Theorem(position, None) })
            }
            (&Claimed::Reachable(formula), Scope::Protocol) if parameters.is_empty() => {
                Ok(Source { formula, parameters: parameters.into(), origin: Origin::Theorem(position, None) })
            }
            (Claimed::Reachable(_), Scope::Protocol) => refuse(
                format!("`{name}` is about the protocol, and has a parameter that is no agent or group"),
                "`have` the instance, and prove that",
            ),
            (_, Scope::Theory) => refuse(
                format!("`{name}` is about the protocol, and the goal is not"),
                "cite it before `unfold` leaves the protocol",
            ),
            (_, Scope::Protocol) => not_about_protocol(name),
        }
    }

    fn laws(&self, label: &str) -> Vec<Source<'a>> {
        let kernel: &'a anml_kernel::Theory = &self.theory.kernel;
        let source = |&law: &Law| match law {
            Law::Axiom(index) => Source {
                formula: kernel.axioms()[index],
                parameters: Cow::default(),
                origin: Origin::Law(law),
            },
            Law::Schema(index) => {
                let Schema { parameters, body } = &kernel.schemas()[index];
                Source { formula: *body, parameters: parameters.into(), origin: Origin::Law(law) }
            }
        };
        let labels = &self.theory.labels;
        let by_label = self.laws_by_label.get_or_init(|| {
            let mut laws: FxHashMap<&'a str, Vec<Law>> = FxHashMap::default();
            labels.of_law.iter().for_each(|(&law, &at)| laws.entry(&labels.names[at]).or_default().push(law));
            laws
        });
        by_label.get(label).into_iter().flatten().map(source).collect()
    }

    pub(super) fn instance(&mut self, source: &Source<'a>, values: &[Term]) -> Formula {
        if values.is_empty() {
            return source.formula;
        }
        Schema { parameters: source.parameters.to_vec(), body: source.formula }
            .instance(self.search.terms(), values)
    }

    /// Returns the lemma for an instance of `source`, unless it holds only in this world.
    pub(super) fn justify(&mut self, source: &Source<'a>, values: &[Term]) -> TacticResult<Option<Lemma>> {
        let step: Step = match source.origin {
            Origin::Hypothesis(lemma) => return Ok(lemma),
            Origin::Theorem(position, ref given) => {
                return self.prove_cited(position, given.as_deref().unwrap_or(values)).map(Some);
            }
            Origin::Law(Law::Axiom(index)) => Step::Axiom(index),
            Origin::Law(Law::Schema(schema)) => Step::Instance { schema, values: values.into() },
            Origin::Instance(schema, ref values) => Step::Instance { schema, values: values.clone() },
            Origin::Principle(axiom) => {
                let body: Formula = values.first().and_then(|value| value.formula()).unwrap_or(axiom.body);
                let axiom = Axiom { body: self.terms().unmarked(body), ..axiom };
                let implication: Formula = axiom.implication(self.terms());
                self.notation.to_mut().note_connective(implication, Connective::Implies);
                let lemmas: Vec<Lemma> =
                    [vec![self.prove_axiom(axiom)?], self.definition(implication)].concat();
                return Ok(Some(self.resolve(vec![implication], lemmas)));
            }
            Origin::Search => {
                return match self.search.satisfy(&[!source.formula])? {
                    Ok(_) => refuse("the schema has no such instance", "check the sorts of its arguments"),
                    Err(clash) => Ok(Some(clash.lemma)),
                };
            }
        };
        Ok(Some(self.derivation().add(step)))
    }

    /// Returns the readings of a fact, shortest first, and conclusions before the negations of
    /// premises.
    fn readings(&self, fact: Formula, is_forward: bool) -> Vec<Reading> {
        let mut readings: Vec<Reading> = vec![Reading { conclusion: fact, path: Vec::new() }];
        let mut seen: FxHashSet<Formula> = FxHashSet::default();
        let mut next: usize = 0;
        while let Some(Reading { conclusion, path }) =
            readings.get(next).filter(|next| next.path.len() < MAX_DEPTH).cloned()
        {
            let mut operands: Vec<(usize, Formula)> =
                self.operands(conclusion.unsigned()).into_iter().flatten().enumerate().collect();
            if conclusion.is_negated() && !is_forward {
                operands.reverse();
            }
            for (index, operand) in operands.into_iter().filter(|_| !seen.contains(&conclusion)) {
                readings.push(Reading {
                    conclusion: operand.negated_if(conclusion.is_negated()),
                    path: [&path[..], &[index]].concat(),
                });
            }
            seen.insert(conclusion);
            next += 1;
        }
        readings
    }

    /// Returns the premises of a reading, innermost first, and the connectives that it passes.
    fn premises(&self, mut fact: Formula, path: &[usize]) -> Passed {
        let mut premises: Vec<Formula> = Vec::new();
        let mut passed: Vec<Formula> = Vec::new();
        for &index in path {
            let mut operands: Vec<Formula> = self.operands(fact.unsigned()).unwrap_or_default();
            passed.push(fact);
            let next: Formula = operands.remove(index).negated_if(fact.is_negated());
            if fact.is_negated() {
                let place: usize = if index == 0 { 0 } else { premises.len() };
                premises.splice(place..place, operands);
            }
            fact = next;
        }
        Passed { premises, connectives: passed }
    }

    /// Returns the conjuncts of `premises` that are not evident in `goal`, if there is one.
    fn outstanding(&self, premises: &[Formula], goal: Option<&Goal>) -> Vec<Formula> {
        let is_outstanding = |&part: &Formula| {
            part != Formula::TRUE
                && goal.is_none_or(|goal| self.whole_of(goal, part).is_none())
                && self.operands(part).is_none()
        };
        premises.iter().flat_map(|&premise| self.parts(premise)).filter(is_outstanding).collect()
    }

    /// Returns the reading that concludes `wanted` with the fewest premises left. Parameters that the
    /// conclusion leaves open are taken from the hypotheses.
    fn fit(
        &mut self,
        goal: &Goal,
        sources: &[Source<'a>],
        wanted: Formula,
        is_forward: bool,
    ) -> TacticResult<Option<Fit<'a>>> {
        self.budget.check()?;
        let has_parameters: bool = sources.iter().any(|source| !source.parameters.is_empty());
        let evident: HypothesisParts =
            if has_parameters { self.hypothesis_formulas(goal) } else { HypothesisParts::default() };
        let mut best: Option<Fit<'a>> = None;
        for source in sources {
            for Reading { conclusion, path } in self.readings(source.formula, is_forward) {
                let Some(mut matcher) =
                    Matcher::new(&source.parameters).matching(self.terms(), conclusion, wanted)
                else {
                    continue;
                };
                self.budget.check()?;
                let patterns: Vec<Formula> =
                    self.outstanding(&self.premises(source.formula, &path).premises, None);
                for pattern in patterns.into_iter().filter(|_| !source.parameters.is_empty()) {
                    let bound = evident
                        .iter()
                        .find_map(|&known| matcher.matching(self.search.terms(), pattern, known));
                    matcher = bound.unwrap_or(matcher);
                }
                let hypotheses = goal.hypotheses.iter().map(|hypothesis| hypothesis.formula);
                matcher.adopt_marks(self.search.terms(), [goal.target].into_iter().chain(hypotheses));
                let Some(values) = matcher.values() else { continue };
                let instance: Formula = self.instance(source, &values);
                let left: usize =
                    self.outstanding(&self.premises(instance, &path).premises, Some(goal)).len();
                let fits_any: bool =
                    matches!(source.origin, Origin::Principle(axiom) if axiom.body == conclusion.unsigned());
                let cost: (usize, bool) = (left, fits_any);
                if best.as_ref().is_none_or(|best| cost < best.cost) {
                    best = Some(Fit { source: source.clone(), values, path, cost });
                }
            }
        }
        Ok(best)
    }

    /// `also` is a further part of a hypothesis that is needed.
    fn follow(&mut self, goal: &Goal, fit: &Fit<'a>, also: Option<Formula>) -> TacticResult<Followed> {
        let instance: Formula = self.instance(&fit.source, &fit.values);
        let Passed { premises, connectives: passed } = self.premises(instance, &fit.path);
        let parts = premises.iter().flat_map(|&premise| self.parts(premise)).chain(also).chain([instance]);
        let wholes: HypothesisParts = parts.filter_map(|part| self.whole_of(goal, part)).collect();
        let mut lemmas: Vec<Lemma> =
            wholes.iter().flat_map(|&whole| self.definitions_of_parts(whole)).collect();
        lemmas.extend(self.justify(&fit.source, &fit.values)?);
        lemmas.extend(
            passed.into_iter().flat_map(|connective| self.definition(connective)).collect::<Vec<Lemma>>(),
        );
        lemmas.extend(premises.iter().flat_map(|&premise| self.definitions_of_parts(premise)));
        Ok(Followed { left: self.outstanding(&premises, Some(goal)), wholes, lemmas })
    }

    pub(super) fn apply(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Vec<Goal>> {
        let citation: &Citation = &tactic.citations[0];
        let sources: Vec<Source<'a>> = self.sources(goal, citation)?;
        if let Some(premise) = self.place(goal, tactic)? {
            return self.apply_forward(goal, citation, &sources, &premise, tactic.names.first());
        }
        let fit: Option<Fit<'a>> = self.fit(goal, &sources, goal.target, false)?;
        let (premises, lemmas): (Vec<Formula>, Vec<Lemma>) = match (fit, &sources[..]) {
            (Some(fit), _) => self.follow(goal, &fit, None).map(|it| (it.left, it.lemmas))?,
            (None, [source]) if source.parameters.is_empty() => {
                let (premise, mut lemmas): (Formula, Vec<Lemma>) = match self.node(source.formula).clone() {
                    Node::Included(part, whole)
                        if let Some((program, body)) = self.terms().unboxed(goal.target)
                            && part == program
                            && !source.formula.is_negated()
                            && !goal.target.is_negated() =>
                    {
                        (
                            self.terms().boxed(whole, body),
                            vec![self.derivation().add(Step::UseInclusion { part, whole, body })],
                        )
                    }
                    _ if goal.target == Formula::FALSE => (!source.formula, Vec::new()),
                    _ => return no_fit(citation, "does not conclude the goal"),
                };
                lemmas.extend(self.justify(source, &[])?);
                (vec![premise], lemmas)
            }
            (None, _) => return no_fit(citation, "does not conclude the goal"),
        };
        Ok(self.reduce(goal, premises.into_iter().map(|premise| goal.with_target(premise)).collect(), lemmas))
    }

    fn apply_forward(
        &mut self,
        goal: &Goal,
        citation: &Citation,
        sources: &[Source<'a>],
        premise: &Hypothesis,
        name: Option<&String>,
    ) -> TacticResult<Vec<Goal>> {
        let mut parts: Vec<Formula> = self.parts(premise.formula);
        // A principle may fit any formula, but is meant for a box.
        if let Cited::Principle(_, None) = citation.cited {
            parts.sort_by_key(|&part| !matches!(self.node(part), Node::Box(..) | Node::Believes(..)));
        }
        for part in parts {
            // What would be left to prove of the negation of the premise is the negation of what follows.
            let Some(fit) = self.fit(goal, sources, !part, true)? else { continue };
            let instance: Formula = self.instance(&fit.source, &fit.values);
            let Followed { left, wholes, mut lemmas } = self.follow(goal, &fit, Some(part))?;
            let is_left = |&premise: &Formula| {
                self.parts(premise).iter().any(|part| left.contains(part))
                    && self.whole_of(goal, premise).is_none()
            };
            let denied: Vec<Formula> =
                self.premises(instance, &fit.path).premises.into_iter().filter(is_left).collect();
            let result = !self.terms().all(denied);
            lemmas.extend(self.definition(result));
            let subgoal: Goal = goal.clone().assuming(name.map(String::as_str), result);
            let clause: Vec<Formula> = wholes.into_iter().map(|whole| !whole).chain([result]).collect();
            return Ok(vec![
                self.extend(goal, subgoal, lemmas, |this, lemmas| vec![this.resolve(clause, lemmas)]),
            ]);
        }
        no_fit(citation, &format!("has no premise that `{}` is", premise.name))
    }

    pub(super) fn use_facts(&mut self, goal: &Goal, tactic: &Tactic) -> TacticResult<Goal> {
        let mut subgoal: Goal = goal.clone();
        let mut names = tactic.names.iter().map(String::as_str);
        for citation in &tactic.citations {
            if goal.hypothesis(&citation.name).is_some() && !has_arguments(citation) {
                return refuse(
                    format!("`{}` is a hypothesis already", citation.name),
                    format!("`apply {}` proves the goal from it", citation.name),
                );
            }
            let facts = self.facts_for(goal, citation)?.into_iter();
            subgoal =
                subgoal.with_hypotheses(facts.map(|fact| (names.next(), fact.formula, Some(fact.lemma))));
        }
        Ok(self.reduce_to(goal, subgoal, Vec::new()))
    }

    /// Returns the facts that a citation gives. For a schema without arguments, that is the instance
    /// which bears best on the goal.
    fn facts_for(&mut self, goal: &Goal, citation: &Citation) -> TacticResult<Vec<Fact>> {
        let sources: Vec<Source<'a>> = self.sources(goal, citation)?;
        let mut instances: Vec<(Source<'a>, Box<[Term]>)> =
            sources.iter().map(|source| (source.clone(), Box::default())).collect();
        if matches!(citation.cited, Cited::Schema(_) | Cited::General(..) | Cited::Principle(_, None)) {
            let mut best: Option<Fit<'a>> = self.fit(goal, &sources, goal.target, false)?;
            for known in self.evident(goal).into_iter().rev().filter(|known| known.lemma.is_none()) {
                best = if best.is_some() { best } else { self.fit(goal, &sources, !known.formula, true)? };
            }
            match best {
                Some(fit) => instances = vec![(fit.source, fit.values)],
                None if sources.len() == 1 && sources[0].parameters.is_empty() => {}
                None => return no_fit(citation, "has no instance that the goal suggests"),
            }
        }
        let mut facts: Vec<Fact> = Vec::new();
        for (source, values) in instances {
            let formula: Formula = self.instance(&source, &values);
            facts.extend(self.justify(&source, &values)?.map(|lemma| Fact { formula, lemma }));
        }
        Ok(facts)
    }
}

/// Such a citation names no hypothesis.
fn has_arguments(citation: &Citation) -> bool {
    matches!(citation.cited, Cited::Instance(_) | Cited::Principle(_, Some(_)))
}

fn not_about_protocol<T>(name: &str) -> TacticResult<T> {
    refuse(
        format!("the goal is about the protocol, and `{name}` is not"),
        "`unfold` a goal `follows(…)` first, to reason from the meanings of states",
    )
}

pub(super) fn no_fit<T>(citation: &Citation, complaint: &str) -> TacticResult<T> {
    let help: String = match &citation.cited {
        Cited::Schema(form) | Cited::General(_, form) => format!("give its arguments, as in `use {form}`"),
        Cited::Principle(principle, None) => format!("give its arguments, as in `use {}`", principle.form()),
        Cited::Laws => "`hint` lists the tactics that apply".to_owned(),
        _ => "`use` makes it a hypothesis, which shows what it says".to_owned(),
    };
    misfit(format!("`{}` {complaint}", citation.name), help)
}
