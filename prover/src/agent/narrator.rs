//! Names the states and steps of a system.

use anml_elaborate::Theory;
use anml_elaborate::cast::Kind;
use anml_elaborate::print::{print_formula, print_program};
use anml_elaborate::statechart::State;
use anml_kernel::{
    Formula, Graph, Happening, Interrupt, Node, Overflow, Passage, Rejection, Scene, Stage, Standing, System,
    Terms, World,
};

use super::tale::Tale;
use crate::verdict::{RangeError, RunStep, Stride};

pub type Told<T> = Result<T, Rejection>;

pub const ILLEGAL: &str = "is illegal";

const LOST: Rejection = Rejection::Malformed("no step of the system joins two states of a run");

type Reader<'a> = Box<dyn Fn(&[u64]) -> Vec<bool> + 'a>;

pub struct Narrator<'a> {
    pub(super) theory: &'a Theory,
    pub system: &'a System,
    interrupt: &'a dyn Interrupt,
    states: &'a [State],
    /// Which of those hold.
    read_states: Reader<'a>,
}

impl<'a> Narrator<'a> {
    pub fn new(theory: &'a Theory, interrupt: &'a dyn Interrupt) -> Told<Self> {
        let system: &System = theory.kernel.system().ok_or(LOST)?;
        let states: &[State] = theory.statechart.as_ref().map_or(&[], |chart| &chart.states);
        let formulas: Vec<Formula> = states.iter().map(|state| state.formula).collect();
        Ok(Self {
            theory,
            system,
            interrupt,
            states,
            read_states: Box::new(system.reader(theory.kernel.terms(), &formulas)?),
        })
    }

    pub(super) fn terms(&self) -> &'a Terms {
        self.theory.kernel.terms()
    }

    pub(super) fn agent(&self, block: usize) -> &'a str {
        self.terms().name(self.system.society().blocks[block].agent)
    }

    pub fn action(&self, deed: usize) -> String {
        print_program(self.terms(), self.system.society().deeds[deed].action)
    }

    /// A command's text, in quotes, and its place.
    pub(super) fn command(&self, command: usize) -> String {
        let (place, text): &(String, String) = &self.theory.cast.sources[&self.theory.cast.commands[command]];
        format!("`{text}` at {place}")
    }

    fn value(&self, variable: usize, value: i128) -> String {
        match self.theory.cast.variables[variable].kind {
            Kind::Switch => (value == 1).to_string(),
            Kind::Number => value.to_string(),
            Kind::Agent => self.theory.agents[value as usize].clone(),
        }
    }

    /// A variable's name and value.
    pub(super) fn setting(&self, variable: usize, state: &[u64]) -> (String, String) {
        (
            self.theory.cast.variables[variable].name.clone(),
            self.value(variable, self.system.value(variable, state).into()),
        )
    }

    pub fn atoms(&self, state: &[u64]) -> Vec<String> {
        let is_free = |atom: &Formula| matches!(self.terms().node(*atom), Node::Atom(_));
        self.system.true_atoms(state).filter(is_free).map(|atom| print_formula(self.terms(), atom)).collect()
    }

    pub(super) fn protocol_states(&self, state: &[u64]) -> Vec<String> {
        let holding = self.states.iter().zip((self.read_states)(state)).filter(|state| state.1);
        holding.map(|state| state.0.name.clone()).collect()
    }

    fn due(&self, state: &[u64]) -> Vec<usize> {
        (0..self.system.society().blocks.len()).flat_map(|block| self.system.due(block, state)).collect()
    }

    /// The states, the variables and the due replies, of the blocks in the scene.
    pub fn holdings(&self, scene: Scene, state: &[u64]) -> Vec<String> {
        let mut holdings: Vec<String> = self.protocol_states(state);
        for (at, variable) in self.system.society().variables.iter().enumerate() {
            let (name, value): (String, String) = self.setting(at, state);
            let is_shown: bool = scene == Scene::Whole
                || [Scene::Alone, Scene::Hostile].iter().any(|of| of(variable.block) == scene);
            holdings.extend(match self.theory.cast.variables[at].kind {
                _ if !is_shown => None,
                Kind::Switch => (self.system.value(at, state) == 1).then_some(name),
                _ => Some(format!("{name} = {value}")),
            });
        }
        holdings.extend(self.due(state).into_iter().map(|deed| format!("due({})", self.action(deed))));
        holdings
    }

    /// The start has no state `before` it.
    pub fn event(&self, before: Option<&[u64]>, (happening, after): &Stride) -> RunStep {
        let blank: Vec<u64> = vec![0; after.len()];
        let before: &[u64] = before.unwrap_or(&blank);
        let [old, new]: [Vec<String>; 2] = [before, after].map(|state| self.protocol_states(state));
        // The state of `reply` rules is the last message, which the step itself says.
        let is_news = |name: &&String| self.system.society().replies.is_empty() || *name == "closed";
        let only_in = |one: &[String], other: &[String]| {
            one.iter().filter(is_news).filter(|name| !other.contains(name)).cloned().collect()
        };
        let changed = (0..self.theory.cast.variables.len())
            .filter(|&at| self.system.value(at, before) != self.system.value(at, after));
        let (was_due, is_due): (Vec<usize>, Vec<usize>) = (self.due(before), self.due(after));
        let replies =
            happening.reactions.iter().filter_map(|&command| self.system.society().commands[command].deed);
        let lapsed =
            was_due.into_iter().filter(|deed| !is_due.contains(deed) && Some(*deed) != happening.deed);
        let set = |variable: usize| {
            let (name, value): (String, String) = self.setting(variable, after);
            format!("{name} = {value}")
        };
        let lists: [(&str, Vec<String>); 3] = [
            ("sets", changed.map(set).collect()),
            ("makes due", replies.map(|deed| self.action(deed)).collect()),
            ("drops", lapsed.map(|deed| self.action(deed)).collect()),
        ];
        let mut notes: Vec<String> =
            (happening.standing == Standing::Illegal).then(|| ILLEGAL.to_owned()).into_iter().collect();
        notes.extend(
            lists
                .into_iter()
                .filter(|list| !list.1.is_empty())
                .map(|(verb, list)| format!("{verb} {}", list.join(", "))),
        );
        notes.extend(happening.overflow.map(|overflow| {
            format!("takes {} out of its range", self.theory.cast.variables[overflow.variable].name)
        }));
        RunStep {
            action: happening.deed.map_or("start".to_owned(), |deed| self.action(deed)),
            entered: only_in(&new, &old),
            left: only_in(&old, &new),
            notes,
            ..RunStep::default()
        }
    }

    pub fn is_closed(&self, state: &[u64]) -> bool {
        let closed: Vec<Formula> = self.system.society().closed.into_iter().collect();
        self.system.reader(self.terms(), &closed).is_ok_and(|read| read(state) == [true])
    }

    /// The first step from one world, or the first start, that leads to another and `is_wanted`.
    pub(super) fn stride(
        &self,
        stage: &mut Stage<'_>,
        graph: &Graph,
        (from, to): (Option<World>, World),
        is_wanted: impl Fn(&Happening) -> bool,
    ) -> Told<Stride> {
        let mut found: Option<Stride> = None;
        stage.happenings(from.map(|world| graph.state(world)), self.interrupt, &mut |happening, next| {
            found =
                (next == graph.state(to) && is_wanted(happening)).then(|| (happening.clone(), next.into()));
            Ok(found.is_some())
        })?;
        found.ok_or(LOST)
    }

    pub fn stage(&self, scene: Scene) -> Told<Stage<'a>> {
        self.theory.kernel.stage(scene).ok_or(LOST)
    }

    /// A shortest run to a world.
    pub(super) fn run_to(&self, graph: &Graph, world: Option<World>) -> Told<Vec<Stride>> {
        let mut stage: Stage<'_> = self.stage(graph.scene())?;
        let way_back = std::iter::successors(world, |&world| graph.parent(world));
        let mut run: Vec<Stride> = way_back
            .map(|world| self.stride(&mut stage, graph, (graph.parent(world), world), |_| true))
            .collect::<Told<_>>()?;
        run.reverse();
        Ok(run)
    }

    pub(super) fn run_through(&self, Passage { graph, from, happening, to }: &Passage) -> Told<Vec<Stride>> {
        let mut run: Vec<Stride> = self.run_to(graph, *from)?;
        run.push((happening.clone(), graph.state(*to).into()));
        Ok(run)
    }

    pub(super) fn range_error(&self, passage: &Passage) -> Told<RangeError> {
        let Overflow { command, variable, value } = passage.happening.overflow.ok_or(LOST)?;
        let values: &[i64] = &self.system.society().variables[variable].values;
        let spell = |value: &i64| self.value(variable, (*value).into());
        let range: String = match values {
            [first, .., last]
                if self.theory.cast.variables[variable].kind == Kind::Number
                    && last.abs_diff(*first) < values.len() as u64 =>
            {
                format!("{first}..{last}")
            }
            _ => format!("{{{}}}", values.iter().map(spell).collect::<Vec<String>>().join(", ")),
        };
        let mut tale: Tale<'_, 'a> = Tale::new(self, &passage.graph);
        tale.open(
            self.run_through(passage)?,
            "It does so in the last step of this run",
            "It does so at the start",
        );
        Ok(RangeError {
            message: format!(
                "`{}` leaves its range {range}: {} sets it to {}",
                self.theory.cast.variables[variable].name,
                self.command(command),
                self.value(variable, value)
            ),
            help: "guard the command, or widen the range".to_owned(),
            lines: tale.lines,
        })
    }
}
