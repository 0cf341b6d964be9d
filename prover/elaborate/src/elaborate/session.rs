//! Reads what has been typed at a prompt: a theory whose names need no declarations.

use std::collections::BTreeSet;

use anml_syntax::tree::{Declaration, DeclarationKind, Statement};
use anml_syntax::{FileId, Sources};

use super::load::Loader;
use super::{BadInput, Elaborator, Options, Origin, read_main};
use crate::theory::{Inferred, SessionNames, Theory};

#[derive(Default)]
pub(super) struct Session {
    pub(super) main: Option<FileId>,
    /// New names in a rule are states.
    pub(super) is_in_rule: bool,
    pub(super) actions: Vec<String>,
    /// Each with the family that it is, if any.
    inferred: Vec<(Inferred, Option<usize>)>,
}

/// Reads a theory as [`read_theory`](super::read_theory) does, but infers the names that it does
/// not declare, and lets its protocol lack `closed`.
pub fn read_session(
    sources: &mut Sources,
    origin: &Origin,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let mut loader: Loader<'_> = Loader::new(sources, options);
    loader.is_session = true;
    read_main(loader, origin, options)
}

impl<'t> Elaborator<'t> {
    /// Runs `bind` on a declaration, and notes the names that it had to infer.
    pub(super) fn inferring<T>(&mut self, declaration: &Declaration, bind: impl FnOnce(&mut Self) -> T) -> T {
        let only_declares: bool = matches!(
            declaration.kind,
            DeclarationKind::Param(..)
                | DeclarationKind::Agents(_)
                | DeclarationKind::Atoms(_)
                | DeclarationKind::States(_)
                | DeclarationKind::Actions(_)
        );
        if self.session.main != Some(declaration.span.file) || only_declares {
            return bind(self);
        }
        let (agents, families): (usize, usize) = (self.agents.len(), self.families.len());
        self.session.is_in_rule = matches!(
            declaration.kind,
            DeclarationKind::Statement(Statement::Rule | Statement::Invariant, ..)
        );
        self.infers_names = true;
        let bound: T = bind(self);
        self.infers_names = false;
        let inferred = |keyword: &'static str, name: &str| Inferred {
            offset: declaration.span.range().start,
            keyword,
            name: name.to_owned(),
            domains: String::new(),
        };
        let session: &mut Session = &mut self.session;
        session.inferred.extend(self.agents[agents..].iter().map(|agent| (inferred("agents", agent), None)));
        session.inferred.extend(session.actions.drain(..).map(|action| (inferred("actions", &action), None)));
        for (at, family) in self.families.iter().enumerate().skip(families) {
            session
                .inferred
                .push((inferred(if family.is_state { "states" } else { "atoms" }, &family.name), Some(at)));
        }
        bound
    }

    pub(super) fn session_names(&mut self) -> SessionNames {
        let Some(main) = self.session.main else { return SessionNames::default() };
        let visible: BTreeSet<String> =
            self.names.visible(main).map(str::to_owned).chain(self.labels().map(str::to_owned)).collect();
        SessionNames { inferred: self.inferred_declarations(), visible }
    }

    /// What the session's text must declare to be read as it was. A family ranges over agents that
    /// may be named only later, so all of them come before the first family, in their order.
    fn inferred_declarations(&mut self) -> Vec<Inferred> {
        let mut declarations: Vec<Inferred> = Vec::new();
        let mut has_all_agents: bool = false;
        for (mut inferred, family) in std::mem::take(&mut self.session.inferred) {
            if let Some(domains @ [domain, ..]) = family.map(|family| &self.families[family].domains[..]) {
                inferred.domains = format!(
                    "({})",
                    vec![format!("{{{}}}", self.spell_all(domain)); domains.len()].join(", ")
                );
                if !std::mem::replace(&mut has_all_agents, true) {
                    declarations
                        .retain(|earlier| earlier.keyword != "agents" || earlier.offset < inferred.offset);
                    let is_new = |agent: &&str| {
                        declarations
                            .iter()
                            .all(|earlier| earlier.keyword != "agents" || earlier.name != **agent)
                    };
                    let declare = |agent: &str| Inferred {
                        offset: inferred.offset,
                        keyword: "agents",
                        name: agent.to_owned(),
                        domains: String::new(),
                    };
                    let agents: Vec<Inferred> =
                        self.agents.iter().map(Box::as_ref).filter(is_new).map(declare).collect();
                    declarations.extend(agents);
                }
            }
            if inferred.keyword != "agents" || !has_all_agents {
                declarations.push(inferred);
            }
        }
        declarations
    }

    pub(super) fn close_session(&mut self, declarations: &[&Declaration]) {
        if let Some(last) = declarations.last().filter(|last| self.session.main == Some(last.span.file)) {
            self.close_inferred_families(last.span);
        }
    }
}
