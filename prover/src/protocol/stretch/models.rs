//! Chooses which member of a small group each further member copies.

use rustc_hash::FxHashMap;

use super::shapes::{Agent, Shape};

/// One small run is stretched in at most so many ways.
const MAX_TRIES: usize = 40;
/// The models are drawn from so many agents.
const MAX_CANDIDATES: usize = 12;

/// For each agent of the large theory, the agent of the small one that it does as. An idle agent has none.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Models(Vec<Option<Agent>>);

impl Models {
    pub(super) fn of_agents(&self, agents: &[Agent]) -> Option<Vec<Agent>> {
        agents.iter().map(|&agent| self.0[agent]).collect()
    }

    pub(super) fn of_shape(&self, Shape { pattern, agents }: &Shape) -> Option<Shape> {
        Some(Shape { agents: self.of_agents(agents)?, pattern: pattern.clone() })
    }
}

/// Lists ways to share the further agents evenly among some of the `small` ones. None at all gives the shortest run,
/// and all of them keep the proportions that a quorum needs, so those two come first.
pub(super) fn to_try(agents: &[String], small: &[Agent]) -> Vec<Models> {
    let further: Vec<Agent> = (0..agents.len()).filter(|agent| !small.contains(agent)).collect();
    let has_copies = |&model: &Agent| further.iter().any(|&it| family(&agents[it]) == family(&agents[model]));
    let candidates: Vec<Agent> = small.iter().copied().filter(has_copies).take(MAX_CANDIDATES).collect();
    let everyone: u32 = (1 << candidates.len()) - 1;
    let mut subsets: Vec<u32> = (0..=everyone).collect();
    subsets.sort_by_key(|&subset| (subset != 0, subset != everyone, subset.count_ones()));
    let share = |subset: u32| {
        let mut chosen: FxHashMap<&str, Vec<Agent>> = FxHashMap::default();
        for (_, &model) in candidates.iter().enumerate().filter(|(at, _)| subset >> at & 1 == 1) {
            chosen.entry(family(&agents[model])).or_default().push(model);
        }
        let mut models: Vec<Option<Agent>> = (0..agents.len()).map(Some).collect();
        for (turn, &agent) in further.iter().enumerate() {
            models[agent] = chosen.get(family(&agents[agent])).map(|chosen| chosen[turn % chosen.len()]);
        }
        Models(models)
    };
    subsets.into_iter().take(MAX_TRIES).map(share).collect()
}

/// The agents that `c[1..n]` declares have the family `c`.
fn family(agent: &str) -> &str {
    agent.trim_end_matches(|letter: char| letter.is_ascii_digit())
}
