//! Replays a small run in the large system, where each move is made by a member and then by all that copy it.

use anml_elaborate::Theory;
use anml_kernel::{Formula, System, Taken};
use rustc_hash::FxHashMap;

use super::models::Models;
use super::shapes::{MoveShape, Shapes};
use super::small::{Pick, SmallMove, SmallRun};
use crate::budget::{Budget, SearchResult, Work};
use crate::protocol::failure::Trace;
use crate::protocol::simulator::{SIMULATED_PER_UNIT, Simulator};
use crate::protocol::suspects::Suspect;

/// For each move of the small system, the moves of the large one that copy it.
type Copies = FxHashMap<MoveShape, Vec<u32>>;

pub(super) struct Copier<'a> {
    system: &'a System,
    budget: &'a Budget,
    shapes: Shapes<'a>,
    moves: Vec<MoveShape>,
    simulator: Simulator,
}

impl<'a> Copier<'a> {
    pub(super) fn new(theory: &'a Theory, budget: &'a Budget) -> Self {
        let system: &System = theory.kernel.system().expect("only a system has runs");
        let shapes = Shapes::new(theory, &theory.agents);
        let simulator = Simulator::new(theory.kernel.terms(), system);
        budget.charge(system.moves().len() as Work);
        Self { system, budget, moves: shapes.of_moves(), shapes, simulator }
    }

    /// Returns the run in which all do as their `models` do, unless there is a move that nobody can make.
    pub(super) fn stretch(&mut self, small: &SmallRun, models: &Models) -> SearchResult<Option<Suspect>> {
        let suspect: Option<Suspect> = self.replay(small, models);
        let simulated: usize = std::mem::take(&mut self.simulator.work) / SIMULATED_PER_UNIT;
        self.budget.spend((simulated + self.moves.len()) as Work).map(|()| suspect)
    }

    fn replay(&mut self, small: &SmallRun, models: &Models) -> Option<Suspect> {
        let holds = |&bit: &Formula| {
            models.of_shape(&self.shapes.of_bit(bit)).is_some_and(|shape| small.holding.contains(&shape))
        };
        let mut holding: Vec<Formula> = self.system.open_bits().iter().copied().filter(holds).collect();
        holding.sort_unstable();
        self.simulator.restart(&self.system.start(|bit| holding.binary_search(&bit).is_ok()));
        let mut copies = Copies::default();
        for (move_id, shape) in (0..).zip(&self.moves) {
            if let Some(action) = models.of_shape(&shape.action) {
                copies.entry(MoveShape { action, ..*shape }).or_default().push(move_id);
            }
        }
        let mut moves: Vec<Taken> = self.copy(&small.run, &copies, models)?;
        let length: usize = moves.len();
        moves.extend(self.copy(&small.then, &copies, models)?);
        Some(Suspect { run: Trace { holding, moves }, length, last_state: self.simulator.state() })
    }

    /// A copy that is not possible is left out. That is how only one of many wins.
    fn copy(&mut self, small: &[SmallMove], copies: &Copies, models: &Models) -> Option<Vec<Taken>> {
        let mut moves: Vec<Taken> = Vec::new();
        for SmallMove { shape, picks } in small {
            let before: usize = moves.len();
            for &move_id in copies.get(shape)? {
                if self.simulator.is_possible(move_id) {
                    let taken: Taken = self.pick(move_id, picks, models);
                    self.simulator.take(&taken);
                    moves.push(taken);
                }
            }
            if moves.len() == before {
                return None;
            }
        }
        Some(moves)
    }

    /// Each choice goes as the choice about its models did, if it can.
    fn pick(&self, move_id: u32, small: &[Pick], models: &Models) -> Taken {
        let mut taken: Taken = self.simulator.pick(move_id, 0);
        for (at, choice) in self.system.moves()[move_id as usize].choices.iter().enumerate() {
            if let Some(agents) = models.of_agents(&self.shapes.of_choice(choice))
                && let Some(pick) = small.iter().find(|pick| pick.agents == agents)
                && self.simulator.is_enabled(move_id, at, pick.branch)
            {
                taken.picks[at] = pick.branch;
            }
        }
        taken
    }
}
