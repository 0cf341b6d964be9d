//! A proof for every size as numbered steps: the invariants, and the ranking of each loop that must end.

use anml_elaborate::Claim;
use anml_elaborate::parametric::{Lifted, Rank};
use anml_kernel::parametric::{Cycle, Edge, Ending, Form, Member, Outline, Predicate};
use anml_prover::parametric::{Speller, for_reading};
use anml_prover::{Budget, Induced, Limits, Measure, SearchResult};

use super::steps::{Line, Proof, Reason, Shorthand};

/// A longer way to a location gets a name.
const MAX_PROGRAM: usize = 60;

/// How the states of a location are reached: from where the premise holds, by the program.
#[derive(Clone, Default)]
struct Way {
    premise: Option<String>,
    program: Vec<String>,
}

struct Writer<'a> {
    lifted: &'a Lifted,
    speller: Speller<'a>,
    proof: Proof,
}

pub(super) fn explain_induced(claim: &Claim, found: &Induced, limits: Limits) -> SearchResult<Proof> {
    let budget = Budget::start(limits);
    let induced: Induced = for_reading(found, &budget)?;
    let mut writer =
        Writer { lifted: &induced.lifted, speller: Speller::new(&induced.lifted), proof: Proof::default() };
    let outline: Outline = budget
        .explained(induced.lifted.problem.outline(&mut writer.speller.predicates, &induced.argument.plans))?;
    let (mut ways, mut of_all): (Vec<Way>, Vec<usize>) = Default::default();
    for (at, (location, reason)) in outline.locations.iter().zip(&induced.argument.reasons).enumerate() {
        let names: Vec<String> = writer.speller.name(&location.named);
        let entries: Vec<&Edge> =
            outline.edges.iter().filter(|edge| edge.to == at && edge.from != at).collect();
        let entry: Way =
            entries.first().map_or(Way::default(), |first| writer.entry(ways[first.from].clone(), &entries));
        let step: Option<String> = location.cycle.as_ref().map(|cycle| writer.step(cycle));
        let mut way: Way = entry.clone();
        way.program.extend(
            step.iter().map(|step| if step == "step" { "step*".to_owned() } else { format!("({step})*") }),
        );
        let way: Way = writer.abridged(way);
        let words: &str = match (at, reason.invariants.len()) {
            (0, 1) => "as an invariant: it holds at the start, and every move keeps it",
            (0, _) => "as an invariant: it holds at the start, and with the others every move keeps it",
            _ if step.is_none() => "by those moves",
            _ => "since it holds at the outset, and those moves keep it",
        };
        let own = reason.invariants.iter().enumerate().map(|(position, &invariant)| {
            let words: &str = if position == 0 { words } else { "likewise" };
            let formula: String = writer.speller.formula(invariant);
            writer.add(
                &names,
                &way,
                formula,
                of_all.clone(),
                Reason { words: words.to_owned(), terms: Vec::new() },
            )
        });
        let own: Vec<usize> = own.collect();
        if let Some((cycle, step)) =
            location.cycle.as_ref().filter(|it| it.ending != Ending::Unasked).zip(step)
        {
            let (formula, reason): (String, Reason<String>) =
                writer.ending(cycle, &step, &induced.measures[at]);
            writer.add(&names, &entry, formula, [&of_all[..], &own].concat(), reason);
        }
        of_all.extend(own.iter().filter(|_| at == 0));
        ways.push(way);
    }
    let Writer { mut proof, .. } = writer;
    if !matches!(&proof.lines[..], [only] if only.formula == claim.statement) {
        let words = format!("by the rules, whatever the size of {}", induced.lifted.group);
        let (from, reason) = ((1..=proof.lines.len()).collect(), Reason { words, terms: Vec::new() });
        proof.lines.push(Line { formula: claim.statement.clone(), from, reason });
    }
    Ok(proof)
}

impl Writer<'_> {
    /// Returns the number of the line.
    fn add(
        &mut self,
        names: &[String],
        way: &Way,
        formula: String,
        from: Vec<usize>,
        reason: Reason<String>,
    ) -> usize {
        let is_atom: bool =
            !formula.contains(' ') || formula.starts_with("halts(") || formula.starts_with("eventually(");
        let mut text: String = match way.program.join("; ") {
            program if program.is_empty() => formula,
            program if is_atom => format!("[{program}]{formula}"),
            program => format!("[{program}]({formula})"),
        };
        if let Some(premise) = &way.premise {
            text = format!("{premise} -> {text}");
        }
        if !names.is_empty() {
            text = format!("forall {} in {}: {text}", names.join(", "), self.lifted.group);
        }
        self.proof.lines.push(Line { formula: text, from, reason });
        self.proof.lines.len()
    }

    fn entry(&mut self, mut way: Way, edges: &[&Edge]) -> Way {
        match *edges {
            [&Edge { command: None, condition: Predicate::TRUE, .. }] => {}
            [&Edge { command: None, condition, .. }] if way.program.is_empty() && way.premise.is_none() => {
                way.premise = Some(self.speller.premise(condition));
            }
            _ => way
                .program
                .push(self.choice(edges.iter().map(|edge| (edge.command, edge.condition)).collect())),
        }
        way
    }

    fn step(&mut self, Cycle { steps, .. }: &Cycle) -> String {
        let moves: String = match steps.takes.iter().all(|&taken| taken == Predicate::TRUE) {
            true => "step".to_owned(),
            false => {
                self.choice(steps.takes.iter().enumerate().map(|(at, &taken)| (Some(at), taken)).collect())
            }
        };
        if steps.within == Predicate::TRUE {
            moves
        } else {
            format!("({})?; {moves}", self.speller.formula(steps.within))
        }
    }

    /// Writes a choice of tests, each perhaps with a move after it.
    fn choice(&mut self, options: Vec<(Option<usize>, Predicate)>) -> String {
        let mut each: Vec<String> = Vec::new();
        for (command, condition) in options.into_iter().filter(|option| option.1 != Predicate::FALSE) {
            let text: String = match command {
                Some(command) => self.speller.moves(command, condition),
                None => format!("({})?", self.speller.formula(condition)),
            };
            each.extend((!each.contains(&text)).then_some(text));
        }
        match &each[..] {
            [] => "abort".to_owned(),
            [only] => only.clone(),
            _ => format!("({})", each.join(" + ")),
        }
    }

    fn abridged(&mut self, way: Way) -> Way {
        if way.program.iter().map(String::len).sum::<usize>() <= MAX_PROGRAM {
            return way;
        }
        let name = format!("P{}", self.proof.shorthands.len() + 1);
        self.proof.shorthands.push(Shorthand { name: name.clone(), pieces: vec![way.program.join("; ")] });
        Way { program: vec![name], ..way }
    }

    /// Says that a cycle ends, and why.
    fn ending(&mut self, cycle: &Cycle, step: &str, measures: &[Measure]) -> (String, Reason<String>) {
        let is_rigid = |rank: &Rank| {
            matches!(
                self.speller.predicates.form(rank.levels[0]),
                Form::True | Form::Same(Member::Named(_), _)
            )
        };
        let ranks: Vec<&Rank> = measures.iter().map(|it| &it.rank).filter(|rank| !is_rigid(rank)).collect();
        let ranking: String = self.speller.ranking(&ranks);
        let mut helpful: Vec<&str> = Vec::new();
        for line in measures.iter().filter_map(|measure| self.lifted.lines[measure.helpful?].split_once(' '))
        {
            helpful.extend((!helpful.contains(&line.1)).then_some(line.1));
        }
        if helpful.is_empty() {
            let words: &str = if cycle.steps.within == Predicate::TRUE {
                "since every move lowers"
            } else {
                "since each of those moves ends that or lowers"
            };
            return (format!("halts({step})"), Reason { words: words.to_owned(), terms: vec![ranking] });
        }
        let formula: String = match cycle.steps.within {
            Predicate::TRUE => "eventually(stuck)".to_owned(),
            within => format!("eventually({} | stuck)", self.speller.premise(!within)),
        };
        (
            formula,
            Reason {
                words: "since no fair run can loop, by".to_owned(),
                terms: vec![format!("{ranking} helpful({})", helpful.join(", "))],
            },
        )
    }
}
