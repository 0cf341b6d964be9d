//! The readings of a conversation at one size, which grows when a channel needs more slots.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::delivery::Delivery;
use super::people::People;
use super::protocol::State;
use super::reading::Reader;
use super::readings::{Readings, Search, Stuck};
use super::sizes::{Size, Sizes, Stage};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Account {
    pub(super) size: Size,
    /// It is looked up again after the archive.
    #[serde(skip)]
    stage: Option<Rc<Stage>>,
    pub(super) readings: Readings,
}

/// What reading a message needs beside the account.
pub(super) struct Context<'a> {
    pub(super) sizes: &'a mut Sizes,
    pub(super) people: &'a People,
    pub(super) is_thorough: bool,
}

impl Context<'_> {
    pub(super) fn search<'s>(&'s self, stage: &'s Stage) -> Search<'s> {
        let reader = Reader { stage, people: self.people };
        Search { reader, troubles: self.sizes.troubles(), is_thorough: self.is_thorough }
    }

    /// Returns the stage with twice the slots, if the last search wanted for them. Without one, that search is inexact.
    fn wider(&mut self, stage: &Stage) -> Option<Rc<Stage>> {
        self.sizes.troubles().is_cramped.take().then_some(())?;
        let wider = self.sizes.stage(&Size { widenings: stage.size.widenings + 1, ..stage.size.clone() });
        self.sizes.troubles().is_inexact.update(|was| was || wider.is_none());
        wider
    }

    /// Runs `search` again on wider stages while a channel is too short.
    fn with_room(
        &mut self,
        mut stage: Rc<Stage>,
        search: impl Fn(&Search<'_>) -> Result<Readings, Stuck>,
    ) -> Result<Account, Stuck> {
        let was_inexact: bool = self.sizes.troubles().is_inexact.take();
        self.sizes.troubles().is_cramped.set(false);
        let mut found: Result<Readings, Stuck> = search(&self.search(&stage));
        while let Some(wider) = self.wider(&stage) {
            stage = wider;
            found = search(&self.search(&stage));
        }
        let is_inexact = &self.sizes.troubles().is_inexact;
        found.iter_mut().for_each(|readings| readings.is_partial |= is_inexact.get());
        is_inexact.update(|now| now || was_inexact);
        found.map(|readings| Account { size: stage.size.clone(), stage: Some(stage), readings })
    }

    pub(super) fn start(&mut self, stage: Rc<Stage>) -> Account {
        let start: Result<Account, Stuck> = self.with_room(stage, |search| Ok(search.start()));
        start.ok().expect("nothing refuses the start")
    }

    /// Where it fails with readings left out, the troubles say that it is inexact.
    pub(super) fn after(&mut self, before: &Account, delivery: &Delivery) -> Result<Account, Stuck> {
        let narrow: &Rc<Stage> = before.stage();
        let after: Result<Account, Stuck> = self.with_room(Rc::clone(narrow), |search| {
            if search.reader.stage.size == narrow.size {
                return search.after(&before.readings, delivery);
            }
            let mut widened: Readings = before.readings.clone();
            for reading in &mut widened.all {
                if let State::Listed(bits) = &mut reading.state {
                    *bits = search
                        .reader
                        .stage
                        .protocol
                        .table
                        .machine
                        .widen(&narrow.protocol.table.machine, bits);
                }
            }
            search.after(&widened, delivery)
        });
        after
            .inspect_err(|_| self.sizes.troubles().is_inexact.update(|was| was || before.readings.is_partial))
    }

    pub(super) fn after_all<'d>(
        &mut self,
        before: &Account,
        deliveries: impl IntoIterator<Item = &'d Delivery>,
    ) -> Result<Account, Stuck> {
        let mut latest: Option<Account> = None;
        for delivery in deliveries {
            latest = Some(self.after(latest.as_ref().unwrap_or(before), delivery)?);
        }
        Ok(latest.unwrap_or_else(|| before.clone()))
    }

    /// Reads some messages from the start, at another size.
    pub(super) fn replay<'d>(
        &mut self,
        size: &Size,
        deliveries: impl IntoIterator<Item = &'d Delivery>,
    ) -> Result<Account, Stuck> {
        let Some(stage) = self.sizes.stage(&Size { widenings: 0, ..size.clone() }) else {
            self.sizes.troubles().is_inexact.set(true);
            return Err(Stuck::default());
        };
        let start: Account = self.start(stage);
        self.after_all(&start, deliveries)
    }
}

impl Account {
    /// Returns `false` if the theory can no longer be read at its size.
    pub(super) fn wake(&mut self, sizes: &mut Sizes) -> bool {
        self.stage = self.stage.take().or_else(|| sizes.stage(&self.size));
        self.stage.is_some()
    }

    pub(super) fn stage(&self) -> &Rc<Stage> {
        self.stage.as_ref().expect("an account is woken before it is used")
    }
}
