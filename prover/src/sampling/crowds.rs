//! Looks for a crowd: an ordinary model that has one member in each role, to which splits are added.

use anml_elaborate::print::print_formula;
use anml_elaborate::sample::{Findings, Sample};
use anml_elaborate::{Claim, Theory, read_sample};
use anml_kernel::{Crowd, Formula, Model, Outlook, Role, Split, Symbol, World};
use indexmap::IndexSet;

use super::implications::open_unless_answered;
use super::situations::{Situation, is_subset, of_stand_in};
use crate::budget::{Budget, SearchResult, Work};
use crate::search::Search;
use crate::verdict::{Evidence, Implied, NamedCrowd, Witness};

/// The work for the question whether one member can play two roles at once, and that for a whole crowd.
const WORK_OF_MERGER: Work = 300_000;
const WORK_OF_CROWD: Work = 30_000_000;
const MAX_ROLES: usize = 8;

/// The meanings that are to hold in a crowd.
#[derive(Clone, Debug, Default)]
pub(crate) struct Demand {
    shared: Vec<usize>,
    /// A question whose conclusion is to fail, if its stand-ins have the `named` meanings.
    denied: Option<usize>,
    named: Vec<Vec<usize>>,
    /// Some role is to have each of these.
    others: IndexSet<Vec<usize>>,
}

impl Demand {
    pub(crate) fn is_met(&self, findings: &Findings<'_>) -> bool {
        self.denied.is_some_and(|question| findings.denies(question, &self.named))
    }
}

/// Lists demands whose crowds have all the situations between them.
pub(crate) fn demands_of_coherence(situations: &IndexSet<Situation>) -> Vec<Demand> {
    let mut situations: Vec<&Situation> = situations.iter().collect();
    situations.sort_by_key(|situation| std::cmp::Reverse(situation.shared.len()));
    let mut demands: Vec<Demand> = Vec::new();
    for Situation { shared, members } in situations {
        let at: usize = demands.iter().position(|it| is_subset(shared, &it.shared)).unwrap_or(demands.len());
        demands.extend((at == demands.len()).then(|| Demand { shared: shared.clone(), ..Demand::default() }));
        demands[at].others.extend(members.iter().cloned());
    }
    demands
}

/// Lists a demand for each way in which a conclusion may fail in one situation, for all that is `implied`.
pub(crate) fn demands_of_denials(sample: &Sample, situation: &Situation, implied: &[Implied]) -> Vec<Demand> {
    let questions = sample.questions.iter().enumerate().filter(|(_, it)| it.from_meanings && !it.is_clash);
    let others: IndexSet<Vec<usize>> = situation.members.iter().cloned().collect();
    let tuples =
        questions.flat_map(|(at, it)| situation.tuples(it.members).into_iter().map(move |named| (at, named)));
    let demand = |(question, named)| Demand {
        shared: situation.shared.clone(),
        denied: Some(question),
        named,
        others: others.clone(),
    };
    let is_open = |(question, named): &(usize, Vec<Vec<usize>>)| {
        let in_force: Vec<usize> = situation.in_force(sample, named);
        !implied.iter().any(|it| it.question == *question && is_subset(&it.meanings, &in_force))
    };
    tuples.filter(is_open).map(demand).collect()
}

/// `sample` is that of `claim` in `theory`. The crowd is not checked, and has no splits yet.
pub(crate) fn find_crowd(
    theory: &Theory,
    claim: Option<&Claim>,
    sample: &Sample,
    demand: &Demand,
    budget: &Budget,
) -> SearchResult<Option<NamedCrowd>> {
    let roles: Vec<Vec<usize>> = merged_roles(sample, demand, budget)?;
    let Some(wide) = (roles.len() <= MAX_ROLES)
        .then(|| read_sample(theory, claim, sample.parameter(), roles.len()).ok())
        .flatten()
    else {
        return Ok(None);
    };
    // The wider sample has the same formulas about its first stand-ins, at other positions.
    let text = |sample: &Sample, formula: Formula| print_formula(sample.theory.kernel.terms(), formula);
    let same_meanings = |meanings: &[usize]| -> Vec<usize> {
        let wanted: Vec<String> =
            meanings.iter().map(|&at| text(sample, sample.meanings[at].formula)).collect();
        let is_wanted = |&at: &usize| {
            wide.meanings[at].member.unwrap_or(0) == 0
                && wanted.contains(&text(&wide, wide.meanings[at].formula))
        };
        (0..wide.meanings.len()).filter(is_wanted).collect()
    };
    let own = roles
        .iter()
        .enumerate()
        .flat_map(|(stand_in, role)| of_stand_in(&wide, &same_meanings(role), stand_in));
    let mut formulas: Vec<Formula> =
        own.chain(same_meanings(&demand.shared)).map(|at| wide.meanings[at].formula).collect();
    if let Some(wanted) = demand.denied.map(|question| text(sample, sample.questions[question].conclusion)) {
        formulas.extend(
            wide.questions.iter().map(|it| it.conclusion).find(|&it| text(&wide, it) == wanted).map(|it| !it),
        );
    }
    let mut search = Search::new(&wide.theory.kernel, budget);
    let found = open_unless_answered(budget.turn(WORK_OF_CROWD, || search.satisfy(&formulas)))?;
    Ok(found.and_then(Result::ok).map(|model| NamedCrowd::of(&wide, crowd_of(&wide, &model, roles.len()))))
}

/// Gives one role several lists of meanings where it can, since each role makes the model harder to find.
fn merged_roles(sample: &Sample, demand: &Demand, budget: &Budget) -> SearchResult<Vec<Vec<usize>>> {
    let (mut search, mut roles) = (Search::new(&sample.theory.kernel, budget), demand.named.clone());
    let mut others: Vec<&Vec<usize>> = demand.others.iter().collect();
    others.sort_by_key(|meanings| std::cmp::Reverse(meanings.len()));
    'others: for meanings in others {
        if roles.iter().any(|role| is_subset(meanings, role)) {
            continue;
        }
        for role in &mut roles[demand.named.len()..] {
            let both: Vec<usize> = [&role[..], meanings].concat();
            let formulas: Vec<Formula> =
                both.iter().chain(&demand.shared).map(|&at| sample.meanings[at].formula).collect();
            let mut is_possible =
                || Ok(search.quick_clash(&formulas)?.is_none() && search.satisfy(&formulas)?.is_ok());
            if open_unless_answered(budget.turn(WORK_OF_MERGER, &mut is_possible))? == Some(true) {
                *role = both;
                continue 'others;
            }
        }
        roles.push(meanings.clone());
    }
    roles.resize(roles.len().max(1), Vec::new());
    Ok(roles)
}

fn crowd_of(sample: &Sample, model: &Model, roles: usize) -> Crowd {
    let worlds = || 0..model.worlds.len() as World;
    let outlooks = |agent: Symbol| -> Vec<Outlook> {
        let outlook = |world: World| {
            let own = model.worlds[world as usize].intentions.iter().filter(|it| it.0 == agent);
            Outlook {
                believed: model.believed(agent, world),
                intended: own.map(|it| model.sets[it.1].clone()).collect(),
            }
        };
        worlds().map(outlook).collect()
    };
    let extensions = |atoms: &[Formula]| -> Vec<Vec<World>> {
        atoms
            .iter()
            .map(|atom| worlds().filter(|&it| model.worlds[it as usize].atoms.contains(atom)).collect())
            .collect()
    };
    let roles = sample.roster.stand_ins[..roles].iter();
    Crowd {
        others: sample.roster.others.iter().map(|&agent| outlooks(agent)).collect(),
        atoms: extensions(&sample.roster.atoms),
        roles: roles.map(|it| Role { outlooks: outlooks(it.agent), atoms: extensions(&it.atoms) }).collect(),
        splits: Vec::new(),
    }
}

/// Gives the crowd splits with which it satisfies the laws, and returns the proof of that.
///
/// With a copy of the first world for each outlook, no two members have the same belief about anything that is ever in
/// doubt. A law that ties a member's outlook to the world may fail in those, and then there is a try with none.
pub(crate) fn obligation_proof(
    sample: &Sample,
    named: &mut NamedCrowd,
    budget: &Budget,
) -> SearchResult<Option<Evidence>> {
    let size: World = named.crowd.roles[0].outlooks.len() as World;
    for splits in [(1..size).map(|thinks_as| Split { copies: 0, thinks_as }).collect(), Vec::new()] {
        named.crowd.splits = splits;
        let (kernel, crowd) = (&sample.theory.kernel, named.for_sample(sample));
        let mut search = Search::new(kernel, budget);
        let Ok(obligation) = kernel.obligation_of_crowd(search.terms(), &sample.roster, &crowd, budget)
        else {
            return budget.check().map(|()| None);
        };
        if let Some(proof) = search.tautology(obligation)? {
            return Ok(Some(Evidence::of(search.derivation.terms, Witness { proof, model: None })));
        }
    }
    Ok(None)
}
