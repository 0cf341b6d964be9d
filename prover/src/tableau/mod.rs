//! A SAT-based tableau for PDL with converse, frames, belief, knowledge and global facts.
//!
//! A world is one call of a solver, under assumptions. Each of its false boxes demands a
//! successor. When there is none, the solver's core comes back through the box rule as a lemma,
//! which kills the world, prunes the search and is the proof step, all at once. Worlds are cached
//! as soon as they are made, which closes loops; `eventuality` sees to it that no loop puts off
//! a star for ever.

mod belief;
mod cache;
mod closure;
mod context;
mod definitions;
mod encoder;
mod eventuality;
mod extract;
mod halting;
mod ids;
mod induct;
mod laws;
mod pacing;
mod pigeonhole;
mod prefixes;
mod probe;
mod scope;
mod succinct;
#[cfg(test)]
mod tests;
mod unwind;
mod walk;
mod world;

use anml_kernel::{Formula, Lemma, Node, Program};
use rustc_hash::FxHashMap;

use crate::budget::{Budget, SearchResult, Work};
use crate::sat::{Core, Lit};
use crate::verdict::derivation::{Derivation, Fact};
use context::{Context, Image, Modality};
use definitions::{Definitions, Ending};
use encoder::encode;
use ids::{ContextId, WorldId};
use probe::Probing;
use scope::Scope;
use world::{DemandId, Kind, Status, Witness, World, Worlds};

pub(crate) use closure::close;
pub(crate) use definitions::as_box;
pub(crate) use extract::Candidate;
pub(crate) use succinct::SuccinctSearch;

/// The search first reverses its order after it has expanded this many worlds.
const FIRST_REVERSAL: u64 = 1024;

/// What the budget is charged for making a world.
const LITERALS_PER_UNIT: Work = 32;

/// Formulas that no world holds together, and the lemma that says so.
#[derive(Clone)]
pub(crate) struct Clash {
    pub(crate) formulas: Vec<Formula>,
    pub(crate) lemma: Lemma,
}

impl Clash {
    /// Names the formulas of a `core` that the solver of `context` has found.
    fn of_core(core: &Core, context: &Context) -> Self {
        Self { formulas: context.formulas(&core.assumptions), lemma: core.lemma }
    }

    fn clause(&self) -> Vec<Formula> {
        self.formulas.iter().map(|&formula| !formula).collect()
    }
}

pub(crate) struct Tableau<'a> {
    pub(crate) derivation: &'a mut Derivation,
    budget: &'a Budget,
    pub(crate) facts: &'a [Fact],
    /// Every context learns these. Unlike a fact, one makes no literal needed.
    lemmas: Vec<Clash>,
    lists_commitments: bool,
    definitions: Definitions,
    contexts: Vec<Context>,
    /// The context for each sorted list of roots.
    context_ids: FxHashMap<Vec<Formula>, ContextId>,
    worlds: Worlds,
    clusters: FxHashMap<(ContextId, Box<[Lit]>), WorldId>,
    /// Why each dead cluster died, with a clash for each demand that failed.
    impossible_clusters: FxHashMap<WorldId, Vec<Clash>>,
    /// Demands are taken from the last to the first.
    is_reversed: bool,
    expansions: u64,
    last_failure: Option<(ContextId, Lit)>,
    probing: Probing,
    /// The number of variables in all contexts.
    size: u64,
    started: Work,
    /// The work after which the search may pause, if it is to.
    pause: Option<Work>,
}

impl<'a> Tableau<'a> {
    pub(crate) fn new(derivation: &'a mut Derivation, facts: &'a [Fact], budget: &'a Budget) -> Self {
        Self {
            derivation,
            budget,
            facts,
            lemmas: Vec::new(),
            lists_commitments: false,
            definitions: Definitions::default(),
            contexts: Vec::new(),
            context_ids: FxHashMap::default(),
            worlds: Worlds::default(),
            clusters: FxHashMap::default(),
            impossible_clusters: FxHashMap::default(),
            is_reversed: budget.tuning.is_reversed,
            expansions: 0,
            last_failure: None,
            probing: Probing::starting_at(budget.work()),
            size: 0,
            started: budget.work(),
            pause: None,
        }
    }

    /// Returns a tableau whose models come with their commitments.
    pub(crate) fn with_commitments(self) -> Self {
        Self { lists_commitments: true, ..self }
    }

    /// Returns a tableau for the same problem that has no worlds yet.
    fn afresh(&mut self, ending: Ending) -> Tableau<'_> {
        let (lemmas, lists_commitments) = (self.lemmas.clone(), self.lists_commitments);
        let mut tableau =
            Tableau { lemmas, lists_commitments, ..Tableau::new(self.derivation, self.facts, self.budget) };
        tableau.definitions.ending = ending;
        tableau.definitions.opaque.clone_from(&self.definitions.opaque);
        tableau
    }

    /// Returns the context of a world that holds `formulas`, and their literals there.
    fn question(&mut self, formulas: &[Formula]) -> SearchResult<(ContextId, Vec<Lit>)> {
        self.widen_scope(formulas);
        let id: ContextId = self.context_for(formulas.to_vec())?;
        Ok((id, formulas.iter().map(|&formula| self.contexts[id as usize].cached_literal(formula)).collect()))
    }

    /// Returns a model whose root holds all of `formulas`, or some of them that clash.
    pub(crate) fn satisfy(&mut self, formulas: &[Formula]) -> SearchResult<Result<Candidate, Clash>> {
        if self.contexts.is_empty()
            && let Some(clash) = self.clash_under_prefix(formulas)?
        {
            return Ok(Err(clash));
        }
        match self.find_root(formulas)? {
            Ok(root) => self.extract(root).map(Ok),
            Err(clash) => Ok(Err(clash)),
        }
    }

    pub(crate) fn is_satisfiable(&mut self, formulas: &[Formula]) -> SearchResult<bool> {
        Ok(self.find_root(formulas)?.is_ok())
    }

    fn find_root(&mut self, formulas: &[Formula]) -> SearchResult<Result<WorldId, Clash>> {
        let (context, asked): (ContextId, Vec<Lit>) = self.question(formulas)?;
        loop {
            let root: WorldId = match self.find_world(context, &asked, None)? {
                Ok(root) => root,
                Err(clash) => return Ok(Err(clash)),
            };
            self.worlds.stack.push(root);
            self.settle(root)?;
            if self.definitions.scope.has_functional {
                self.unwind(root)?;
            }
            if self.worlds[root].status != Status::Dead {
                return Ok(Ok(root));
            }
        }
    }

    /// The worlds so far are of no use under another scope.
    fn widen_scope(&mut self, formulas: &[Formula]) {
        let all = formulas.iter().copied().chain(self.facts.iter().map(|fact| fact.formula));
        let scope: Scope = self.definitions.scope.widened(self.derivation, all);
        if scope != self.definitions.scope {
            self.definitions.change_scope(scope);
            self.context_ids.clear();
            self.worlds.stack.clear();
        }
    }

    /// Expands the worlds on the stack until none is left, or `root` dies.
    fn settle(&mut self, root: WorldId) -> SearchResult<()> {
        while self.worlds[root].status != Status::Dead
            && let Some(world) = self.worlds.stack.pop()
        {
            // A world that nothing uses can wait: whoever takes it as a witness pushes it again.
            if self.worlds[world].status == Status::Unsettled && (world == root || self.worlds.is_used(world))
            {
                self.pause_if_due()
                    .and_then(|()| self.expand(world))
                    .inspect_err(|_| self.worlds.stack.push(world))?;
                self.reverse_if_due();
                self.probe_conjunctions()?;
            }
        }
        Ok(())
    }

    /// A branch that fails soon may wait behind one that is huge, so the search now and then turns
    /// round to what it had left for last. No work is lost.
    fn reverse_if_due(&mut self) {
        self.expansions += 1;
        if self.expansions >= FIRST_REVERSAL && self.expansions.is_power_of_two() {
            self.is_reversed = !self.is_reversed;
            self.worlds.stack.reverse();
        }
    }

    fn context_for(&mut self, mut roots: Vec<Formula>) -> SearchResult<ContextId> {
        roots.sort_unstable();
        roots.dedup();
        if let Some(&known) = self.context_ids.get(&roots) {
            return Ok(known);
        }
        let mut context: Context =
            encode(self.derivation, &mut self.definitions, self.facts, &roots, self.budget)?;
        for clash in &self.lemmas {
            if clash.formulas.iter().all(|&formula| context.has_variable(formula)) {
                context.learn(self.derivation, &clash.clause(), clash.lemma);
            }
        }
        self.size += context.known().len() as u64;
        self.contexts.push(context);
        let id: ContextId = self.contexts.len() as ContextId - 1;
        self.context_ids.insert(roots, id);
        Ok(id)
    }

    /// Returns the context of the successors by a link. It is the parent's own if that has all they can
    /// need, so that lemmas and worlds serve at every depth.
    fn child(&mut self, parent: ContextId, link: u32) -> SearchResult<ContextId> {
        let context: &Context = &self.contexts[parent as usize];
        if let Some(child) = context.links[link as usize].child {
            return Ok(child);
        }
        let members: Vec<Lit> = context.links[link as usize].members.clone();
        let is_belief = matches!(context.links[link as usize].modality, Modality::Belief(_));
        let formulas: Vec<Formula> = context.formulas(&members);
        let bodies: Vec<Formula> = formulas.iter().map(|&formula| self.successor_holds(formula)).collect();
        let roots: Vec<Formula> =
            bodies.iter().chain(formulas.iter().filter(|_| is_belief)).copied().collect();
        let child: ContextId =
            if self.definitions.scope.is_two_way || roots.iter().all(|&root| context.can_need(root)) {
                parent
            } else {
                self.context_for(roots)?
            };
        for ((member, formula), body) in members.into_iter().zip(formulas).zip(bodies) {
            let is_eventuality = self.definitions.is_starred(&self.derivation.terms, !formula);
            let target: &mut Context = &mut self.contexts[child as usize];
            let body: Lit = target.cached_literal(body);
            let itself: Lit = if is_belief { target.cached_literal(formula) } else { body };
            self.contexts[parent as usize].images[member.index()] = Image { body, itself, is_eventuality };
        }
        self.contexts[parent as usize].links[link as usize].child = Some(child);
        Ok(child)
    }

    /// Returns the body of a box or a belief, negated if that is.
    fn successor_holds(&self, modal: Formula) -> Formula {
        match *self.derivation.terms.node(modal) {
            Node::Box(_, body) | Node::Believes(_, body) => body.negated_if(modal.is_negated()),
            _ => unreachable!("a link has only boxes and beliefs"),
        }
    }

    /// Finds or makes a live world that holds `asked`. If `beliefs` is given, the world has just that
    /// many on that link.
    fn find_world(
        &mut self,
        id: ContextId,
        asked: &[Lit],
        beliefs: Option<(u32, usize)>,
    ) -> SearchResult<Result<WorldId, Clash>> {
        let context: &mut Context = &mut self.contexts[id as usize];
        let suits = |world: WorldId| {
            beliefs.is_none_or(|(link, count)| self.worlds[world].held_on(context, link).len() == count)
        };
        if let Some(world) = context.cache.find(asked, suits) {
            return Ok(Ok(world));
        }
        self.budget.check()?;
        if let Some(core) = context.solve(self.derivation, asked, self.budget)? {
            return Ok(Err(Clash::of_core(&core, context)));
        }
        let needed: Vec<Lit> = context.needed().to_vec();
        self.budget.charge(needed.len() as Work / LITERALS_PER_UNIT);
        Ok(Ok(self.add_world(id, asked, &needed)))
    }

    fn add_world(&mut self, id: ContextId, asked: &[Lit], needed: &[Lit]) -> WorldId {
        let context: &mut Context = &mut self.contexts[id as usize];
        let row: u32 = context.cache.insert(self.worlds.next_id(), asked, needed);
        self.worlds.add(World::plain(id, context, row, needed))
    }

    /// Meets all the demands of a world and pushes its witnesses, or kills it.
    fn expand(&mut self, id: WorldId) -> SearchResult<()> {
        self.budget.check()?;
        let world: &mut World = &mut self.worlds[id];
        if matches!(world.kind, Kind::Plain(_))
            && world.is_outdated(&mut self.contexts[world.context as usize])
        {
            self.kill(id);
            return Ok(());
        }
        let is_reversed = self.is_reversed;
        let count = world.demands.len() as u32;
        let positions = (0..count).map(|index| if is_reversed { count - 1 - index } else { index });
        // A cluster has a demand for each belief that it denies, and few of them ever fail.
        let suspect: Option<u32> = self
            .last_failure
            .filter(|&(context, _)| context == world.context && matches!(world.kind, Kind::Cluster))
            .and_then(|(_, literal)| world.demand_of(literal));
        for position in suspect.into_iter().chain(positions.clone()) {
            let world: &World = &self.worlds[id];
            // `unwind` chooses among the demands of a functional action.
            let can_wait: bool = self.definitions.scope.has_functional
                && self.contexts[world.context as usize]
                    .is_functional(world.demands[position as usize].literal);
            if !can_wait && !self.meet(DemandId { world: id, position })? {
                return Ok(());
            }
        }
        self.worlds[id].status = Status::Settled;
        positions.rev().for_each(|position| self.push_witness(DemandId { world: id, position }));
        Ok(())
    }

    /// Sees to it that a demand has a witness, or else kills its world and returns `false`.
    fn meet(&mut self, demand: DemandId) -> SearchResult<bool> {
        if self.worlds.witness(demand).is_some() {
            return Ok(true);
        }
        let clash: Clash = match self.find_witness(demand)? {
            Ok(witness) => {
                self.worlds.meet(demand, witness);
                return Ok(true);
            }
            Err(clash) => clash,
        };
        let world: &World = &self.worlds[demand.world];
        let failed: Lit = world.demands[demand.position as usize].literal;
        self.last_failure = Some((world.context, failed));
        if world.kind == Kind::Cluster {
            self.rule_out_cluster(demand, clash)?;
        } else {
            self.probe_links(demand.world, failed)?;
            self.learn_nogood(self.worlds[demand.world].context, &clash);
        }
        self.kill(demand.world);
        Ok(false)
    }

    fn push_witness(&mut self, demand: DemandId) {
        let witness: Option<WorldId> = self.worlds.witness(demand).map(|witness| witness.world);
        self.worlds.stack.extend(witness.filter(|&witness| self.worlds[witness].status == Status::Unsettled));
    }

    fn learn_nogood(&mut self, id: ContextId, clash: &Clash) {
        let context: &mut Context = &mut self.contexts[id as usize];
        context.learn(self.derivation, &clash.clause(), clash.lemma);
        let nogood: Box<[Lit]> = clash.formulas.iter().map(|&formula| context.literal(formula)).collect();
        context.nogoods.push(nogood);
    }

    fn kill(&mut self, id: WorldId) {
        if let Kind::Plain(row) = self.worlds[id].kind {
            self.contexts[self.worlds[id].context as usize].cache.remove(row);
        }
        self.worlds.kill(id);
    }

    /// Returns a witness for a demand, or the literals of its world that rule one out.
    fn find_witness(
        &mut self,
        DemandId { world: owner, position }: DemandId,
    ) -> SearchResult<Result<Witness, Clash>> {
        let parent: ContextId = self.worlds[owner].context;
        let literal: Lit = self.worlds[owner].demands[position as usize].literal;
        let link: u32 = self.contexts[parent as usize].link(literal);
        let child: ContextId = self.child(parent, link)?;
        match (self.worlds[owner].kind, self.contexts[parent as usize].links[link as usize].modality) {
            (_, Modality::Relation(action)) => self.find_successor(owner, literal, action, child),
            (Kind::Plain(_), Modality::Belief(_)) => Ok(self.find_cluster(owner, link, child)),
            (Kind::Cluster, Modality::Belief(_)) => self.find_believed(owner, literal),
        }
    }

    fn find_successor(
        &mut self,
        owner: WorldId,
        diamond: Lit,
        action: Program,
        child: ContextId,
    ) -> SearchResult<Result<Witness, Clash>> {
        let parent: ContextId = self.worlds[owner].context;
        let context: &Context = &self.contexts[parent as usize];
        let link: u32 = context.link(diamond);
        let image = context.images[diamond.index()];
        let mut asked: Vec<Lit> = self.worlds[owner]
            .held_on(context, link)
            .iter()
            .map(|held| context.images[held.index()].body)
            .filter(|&body| body != image.body)
            .collect();
        let wanted = self.contexts[child as usize].formula(image.body);
        let found: Result<Witness, Clash> = if image.is_eventuality {
            self.fulfil(child, self.contexts[child as usize].formulas(&asked), !wanted)?
        } else {
            asked.push(image.body);
            self.find_world(child, &asked, None)?.map(|world| Witness { world, through: None })
        };
        Ok(found.map_err(|clash| self.lifted(parent, diamond, action, child, clash)))
    }

    /// Turns the clash in a successor for `diamond` into one in its world, by the box rule.
    fn lifted(
        &mut self,
        parent: ContextId,
        diamond: Lit,
        action: Program,
        child: ContextId,
        clash: Clash,
    ) -> Clash {
        let Clash { formulas, lemma } = clash;
        let body: Lit = self.contexts[parent as usize].images[diamond.index()].body;
        let wanted: Formula = self.contexts[child as usize].formula(body);
        let context: &mut Context = &mut self.contexts[parent as usize];
        let link: u32 = context.link(diamond);
        let (conclusion, denied): (Formula, Formula) = match formulas.contains(&wanted) {
            true => (!wanted, context.formula(diamond)),
            false => (Formula::FALSE, !context.dead_end(self.derivation, link, action)),
        };
        let boxes = formulas
            .iter()
            .filter(|&&body| body != !conclusion)
            .map(|&body| self.derivation.terms.boxed(action, body));
        let formulas: Vec<Formula> = boxes.chain([denied]).collect();
        Clash { formulas, lemma: self.derivation.boxed(action, conclusion, lemma) }
    }
}
