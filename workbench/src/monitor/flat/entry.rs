//! A conversation as the monitor keeps it, with its name and its violations.

use anml_syntax::log::Name;
use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
use super::sizes::Sizes;
use super::vocabulary::Vocabulary;
use crate::monitor::findings::{Report, Standing, Violations};

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) id: Name,
    /// In a protocol between two parties, their names.
    pub(super) pair: Option<[Name; 2]>,
    pub(super) conversation: Conversation,
    /// A conversation with a violation is never archived.
    #[serde(skip)]
    pub(super) violations: Violations,
}

impl Entry {
    pub(super) fn title(&self) -> String {
        let pair: String =
            self.pair.as_ref().map_or(String::new(), |[one, other]| format!(" ({one}, {other})"));
        format!("{}{pair}", if self.id.is_empty() { "without an id" } else { &self.id })
    }

    pub(super) fn report(
        &mut self,
        sizes: &mut Sizes,
        vocabulary: &Vocabulary,
        with_details: bool,
    ) -> Report {
        let standing: Standing = self.conversation.standing(sizes);
        let looks_ahead: bool = with_details || standing != Standing::Closed;
        Report {
            id: self.id.to_string(),
            title: self.title(),
            allowed: if looks_ahead { self.conversation.allowed(vocabulary) } else { Vec::new() },
            roles: if with_details { self.conversation.roles() } else { Vec::new() },
            violations: self.violations.clone(),
            last_line: None,
            standing,
        }
    }
}
