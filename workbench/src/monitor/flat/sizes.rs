//! The protocol at each size that an open conversation needs.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::cast::Cast;
use super::crowd::Crowd;
use super::mapping::Pin;
use super::numbering::Numbering;
use super::people::Person;
use super::protocol::Protocol;
use super::roles::Roles;
use super::table::Table;
use super::tables::Tables;
use crate::monitor::findings::Halt;
use crate::monitor::machine::Troubles;

/// Every resizable theory reads with this many members.
const TYPICAL_MEMBERS: u32 = 3;
/// Sizes that no conversation holds are kept up to so many agents in all.
const SPARE_AGENTS: usize = 2000;
const SHARED_CASTS: usize = 16;
/// A channel starts with one slot, which is doubled at most so often.
const MAX_WIDENINGS: u8 = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Size {
    /// In each group that can be resized.
    pub(super) members: SmallVec<[u32; 2]>,
    pub(super) widenings: u8,
}

/// A protocol with its roles.
pub(super) struct Stage {
    pub(super) size: Size,
    pub(super) protocol: Protocol,
    pub(super) roles: Roles,
    casts: RefCell<FxHashSet<Rc<Cast>>>,
}

impl Stage {
    /// Most conversations come to the same few casts, and one copy of each stays in the processor's cache.
    pub(super) fn shared(&self, cast: Rc<Cast>) -> Rc<Cast> {
        if !cast.pending.is_empty() {
            return cast;
        }
        let mut casts = self.casts.borrow_mut();
        casts.get(&cast).cloned().unwrap_or_else(|| {
            let has_room: bool = casts.len() < SHARED_CASTS;
            casts.extend(has_room.then(|| Rc::clone(&cast)));
            cast
        })
    }
}

pub(super) struct Sizes {
    pub(super) tables: Rc<Tables>,
    pins: Vec<Pin>,
    pub(super) numberings: Vec<Numbering>,
    crowd: Option<Rc<Crowd>>,
    stages: FxHashMap<Size, Option<Rc<Stage>>>,
    /// With so many agents more, it is time to drop the stages that nobody holds.
    room: usize,
    /// Each conversation starts here.
    pub(super) first: Rc<Stage>,
    /// Its groups are large enough to show every kind of move.
    pub(super) typical: Rc<Stage>,
}

fn stage(size: Size, protocol: Protocol, pins: &[Pin], numberings: &[Numbering]) -> Rc<Stage> {
    Rc::new(Stage {
        size,
        casts: RefCell::default(),
        roles: Roles::new(&protocol, pins, numberings),
        protocol,
    })
}

impl Sizes {
    pub(super) fn new(tables: Tables, given: Rc<Table>, pins: &[Pin]) -> Result<Self, Halt> {
        let tables: Rc<Tables> = Rc::new(tables);
        let groups = tables.resizer.groups();
        let sample: Option<Rc<Table>> =
            (!groups.is_empty()).then(|| tables.read(&vec![TYPICAL_MEMBERS; groups.len()])).flatten();
        let numbering = |(position, group)| Numbering::of(sample.as_ref().unwrap_or(&given), position, group);
        let numberings: Vec<Numbering> = groups.iter().enumerate().filter_map(numbering).collect();
        let read = |count: u32| {
            let size = Size { members: SmallVec::from_elem(count, groups.len()), widenings: 0 };
            let table: Option<Rc<Table>> =
                if count == TYPICAL_MEMBERS { sample.clone() } else { tables.read(&size.members) };
            let table: Rc<Table> = table.filter(|it| pins.iter().all(|pin| it.named(&pin.role).is_some()))?;
            Some(stage(size, Protocol::listed(table), pins, &numberings))
        };
        let given_members =
            groups.iter().map(|group| given.named(&group.name).map_or(0, |it| it.len() as u32));
        let size = Size { members: given_members.collect(), widenings: 0 };
        let most: u32 = size.members.iter().max().map_or(0, |&most| most.max(TYPICAL_MEMBERS));
        let given: Rc<Stage> = stage(size, Protocol::listed(given), pins, &numberings);
        let first: Rc<Stage> = (1..=most).find_map(read).unwrap_or_else(|| Rc::clone(&given));
        let typical: Rc<Stage> = (TYPICAL_MEMBERS..=most).find_map(read).unwrap_or(given);
        let table: &Table = &typical.protocol.table;
        table.machine.require_evaluable()?;
        // A pin of some members and not others sets them apart.
        let is_apart = |pin: &Pin| {
            let (pinned, all) = (
                table.named(&pin.role).unwrap_or_default(),
                table.named(&groups[0].name).unwrap_or_default(),
            );
            all.iter().any(|it| pinned.contains(it)) && !all.iter().all(|it| pinned.contains(it))
        };
        let uniform = table.machine.chart().symmetry.uniform.as_ref();
        let crowd: Option<Crowd> =
            uniform.and_then(|group| Crowd::new(&tables, group)).filter(|_| !pins.iter().any(is_apart));
        let stages =
            FxHashMap::from_iter([&typical, &first].map(|it| (it.size.clone(), Some(Rc::clone(it)))));
        Ok(Self {
            tables,
            pins: pins.to_vec(),
            numberings,
            crowd: crowd.map(Rc::new),
            stages,
            room: SPARE_AGENTS,
            first,
            typical,
        })
    }

    /// Tells whether the pins let two parties play the same agents.
    pub(super) fn are_pinned_alike<'p>(&self, one: Person<'p>, other: Person<'p>) -> bool {
        let roles = |person| {
            self.pins.iter().filter(move |pin| Person::is_called(person, &pin.name)).map(|pin| &pin.role)
        };
        roles(one).eq(roles(other))
    }

    pub(super) fn troubles(&self) -> &Troubles {
        &self.tables.troubles
    }

    /// Returns `None` if the theory cannot be read at that size.
    pub(super) fn stage(&mut self, size: &Size) -> Option<Rc<Stage>> {
        if let Some(known) = self.stages.get(size) {
            return known.clone();
        }
        let made: Option<Rc<Stage>> =
            self.protocol(size).map(|protocol| stage(size.clone(), protocol, &self.pins, &self.numberings));
        let weight = |stage: &Option<Rc<Stage>>| stage.as_ref().map_or(0, |it| it.protocol.agents.len());
        self.room = self.room.checked_sub(weight(&made)).unwrap_or_else(|| {
            self.stages.retain(|_, stage| stage.as_ref().is_none_or(|it| Rc::strong_count(it) > 1));
            SPARE_AGENTS.max(self.stages.values().map(weight).sum::<usize>() / 4)
        });
        self.stages.insert(size.clone(), made.clone());
        made
    }

    fn protocol(&mut self, size: &Size) -> Option<Protocol> {
        match (&self.crowd, size.widenings) {
            (Some(crowd), _) if size.members[0] as usize > crowd.group.cutoff => {
                Some(Protocol::counted(crowd, size.members[0] as usize))
            }
            (_, 0) => self.tables.read(&size.members).map(Protocol::listed),
            (_, widenings @ ..=MAX_WIDENINGS) => {
                let narrower: Rc<Stage> = self.stage(&Size { widenings: widenings - 1, ..size.clone() })?;
                Some(Protocol::listed(self.tables.of_machine(narrower.protocol.table.machine.wider()?)))
            }
            _ => None,
        }
    }
}
