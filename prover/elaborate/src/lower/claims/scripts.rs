//! Lowers a claim with its proof script, and the theorems that the script cites.

use anml_kernel::{Argument, Formula, deep};
use anml_syntax::script::{Rank, Verb};
use anml_syntax::{Source, Sources, Span};
use rustc_hash::FxHashMap;

use super::goal::{coherence, goal};
use crate::fault::{Elaborated, Fault, fail, optional};
use crate::ground::grounder::Grounder;
use crate::ground::parties::Parties;
use crate::script::{Citation, Cited, Operand, Script, Site, Tactic, unreadable_theorem};
use crate::theory::{Claim, Goal};
use crate::typed::declarations as typed;
use crate::typed::expressions::{self, FormulaId};

pub(crate) struct LoweredClaim {
    pub(crate) claim: Claim,
    /// The groups that it names. Those of its script do not count, or a proof could change what it proves.
    pub(crate) parties: Parties,
}

/// The theorems that scripts have cited so far.
pub(super) struct Lemmas {
    lowered: Vec<Claim>,
    /// How each of the typed theory's lemmas is cited, by its position there.
    cited: FxHashMap<usize, Cited>,
    denies_coherence: bool,
}

impl Lemmas {
    pub(super) fn new(denies_coherence: bool) -> Self {
        Self { lowered: Vec::new(), cited: FxHashMap::default(), denies_coherence }
    }

    pub(super) fn into_claims(self) -> Vec<Claim> {
        self.lowered
    }

    pub(super) fn claim(
        &mut self,
        grounder: &mut Grounder<'_>,
        written: &typed::Claim,
    ) -> Elaborated<LoweredClaim> {
        let span: Span = grounder.theory.expressions[written.body].span;
        let (goal, found) = grounder.with_findings(|grounder| goal(grounder, written.body))?;
        if let (Goal::System(_), Some(script)) = (&goal, &written.script) {
            let message = "a claim about a system of agents takes no proof";
            return fail(script.span, message, "remove this: the kernel evaluates it");
        }
        let reliances: Vec<Formula> = if written.is_theorem { found.reliances } else { Vec::new() };
        let coherence: Option<Goal> = coherence(grounder, &goal, reliances, self.denies_coherence, span)?;
        let (script, _) = grounder.with_findings(|grounder| {
            written.script.as_ref().map(|script| self.script(grounder, script)).transpose()
        })?;
        let claim = Claim {
            name: written.name.clone(),
            has_label: written.has_label,
            statement: grounder.sources.one_line(span),
            is_theorem: written.is_theorem,
            is_default: false,
            goal,
            coherence,
            cautions: found.cautions,
            script,
            variant: 0,
        };
        Ok(LoweredClaim { claim, parties: found.parties })
    }

    fn script(&mut self, grounder: &mut Grounder<'_>, script: &typed::Script) -> Elaborated<Script> {
        let (mut tactics, mut faults): (Vec<Tactic>, Vec<Fault>) = (Vec::new(), Vec::new());
        for tactic in &script.tactics {
            match optional(self.tactic(grounder, tactic))? {
                Ok(tactic) => tactics.push(tactic),
                Err(fault) => faults.push(fault),
            }
        }
        Fault::of_all(faults)?;
        let end: usize = script.span.range().end;
        Ok(Script {
            tactics,
            span: script.span,
            end: site(grounder.sources, Span::new(script.span.file, end - 1..end)),
        })
    }

    fn tactic(&mut self, grounder: &mut Grounder<'_>, tactic: &typed::Tactic) -> Elaborated<Tactic> {
        let formula: Option<Operand> =
            match optional(tactic.formula.map(|id| operand(grounder, id)).transpose())? {
                // A word that is no formula here may still name a hypothesis.
                Err(_) if tactic.word.is_some() && tactic.verb != Verb::Have => None,
                other => other?,
            };
        let mut ranks: Vec<Vec<Formula>> = Vec::new();
        for rank in &tactic.ranks {
            ranks.extend(instances_of_rank(grounder, rank)?);
        }
        let mut cite =
            |grounder: &mut Grounder<'_>, citations: &[typed::Citation]| -> Elaborated<Vec<Citation>> {
                citations.iter().map(|citation| self.citation(grounder, citation)).collect()
            };
        Ok(Tactic {
            site: site(grounder.sources, tactic.span),
            verb: tactic.verb,
            word: tactic.word.clone(),
            formula,
            ranks,
            citations: cite(grounder, &tactic.citations)?,
            at_hand: cite(grounder, &tactic.at_hand)?,
            place: tactic.place.clone(),
            names: tactic.names.clone(),
            is_reversed: tactic.is_reversed,
        })
    }

    fn citation(&mut self, grounder: &mut Grounder<'_>, citation: &typed::Citation) -> Elaborated<Citation> {
        let cited: Cited = match &citation.cited {
            typed::Cited::Laws => Cited::Laws,
            typed::Cited::Schema(form) => Cited::Schema(form.clone()),
            typed::Cited::Unusable(reason) => Cited::Unusable(reason.clone()),
            typed::Cited::Instance(schema, given) => {
                let arguments =
                    schema.sorts.iter().zip(given).map(|(&sort, &given)| grounder.argument(sort, given));
                let arguments: Vec<Argument> = arguments.collect::<Elaborated<_>>()?;
                Cited::Instance(grounder.schema_instance(schema, &arguments)?)
            }
            &typed::Cited::Theorem(position) => self.lemma(grounder, position)?,
        };
        Ok(Citation { name: citation.name.clone(), cited })
    }

    fn lemma(&mut self, grounder: &mut Grounder<'_>, position: usize) -> Elaborated<Cited> {
        if let Some(known) = self.cited.get(&position) {
            return Ok(known.clone());
        }
        let written: &typed::Claim = &grounder.theory.lemmas[position];
        let cited: Cited = match optional(deep(|| self.claim(grounder, written)))? {
            Ok(lowered) => {
                self.lowered.push(lowered.claim);
                Cited::Theorem(self.lowered.len() - 1)
            }
            Err(fault) => Cited::Unusable(unreadable_theorem(
                grounder.sources,
                &written.name,
                fault.into_diagnostics().first(),
            )),
        };
        self.cited.insert(position, cited.clone());
        Ok(cited)
    }
}

fn operand(grounder: &mut Grounder<'_>, id: FormulaId) -> Elaborated<Operand> {
    let (formula, mentions) = grounder.formula_with_mentions(id)?;
    let in_protocol: Option<Formula> = match (mentions.protocol, mentions.outside_protocol()) {
        (_, None) => grounder.protocol.is_some().then(|| grounder.lower(formula)),
        (None, Some(_)) => None,
        (Some(_), Some(_)) => match goal(grounder, id)? {
            Goal::Reachable(mixed) => Some(mixed),
            _ => None,
        },
    };
    Ok(Operand { in_theory: mentions.protocol.is_none().then_some(formula), in_protocol })
}

/// Returns the levels of each rank that `rank` stands for.
fn instances_of_rank(grounder: &mut Grounder<'_>, rank: &Rank<FormulaId>) -> Elaborated<Vec<Vec<Formula>>> {
    let mut ranks: Vec<Vec<Formula>> = Vec::new();
    for level in &rank.levels {
        let of_each_rank: Vec<Vec<Formula>> =
            repeat(grounder, rank.is_repeated, level.formula, |grounder, id| {
                repeat(grounder, level.is_repeated, id, state_formula)
            })?;
        ranks.resize(of_each_rank.len(), Vec::new());
        ranks.iter_mut().zip(of_each_rank).for_each(|(levels, further)| levels.extend(further));
    }
    Ok(ranks)
}

/// Grounds `id`, or if it `is_repeated` each instance of its outermost `forall`.
fn repeat<'a, T>(
    grounder: &mut Grounder<'a>,
    is_repeated: bool,
    id: FormulaId,
    ground: impl Fn(&mut Grounder<'a>, FormulaId) -> Elaborated<T>,
) -> Elaborated<Vec<T>> {
    match grounder.theory.expressions[id].node {
        expressions::Formula::Quantified(_, ref binders, body) if is_repeated => {
            grounder.instances(binders, |grounder| ground(grounder, body))
        }
        _ => Ok(vec![ground(grounder, id)?]),
    }
}

fn state_formula(grounder: &mut Grounder<'_>, id: FormulaId) -> Elaborated<Formula> {
    let (formula, mentions) = grounder.formula_with_mentions(id)?;
    if let Some(span) = mentions.outside_protocol() {
        let help = "use the protocol's states here, and no atom, belief or intention";
        return fail(span, "a level of a rank must be about states", help);
    }
    Ok(grounder.lower(formula))
}

fn site(sources: &Sources, span: Span) -> Site {
    let source: &Source = sources.get(span.file);
    let before: &str = &source.text[source.line_range(sources.line(span)).start..span.range().start];
    Site {
        span,
        place: format!("{}:{}", sources.place(span), before.chars().count() + 1),
        text: sources.one_line(span),
    }
}
