//! The names that have been declared so far, and what each use of a name refers to.

use std::borrow::Cow;

use anml_syntax::tree::{self, ExprId, Name, Tree};
use anml_syntax::{FileId, Sources, Span};
use rustc_hash::FxHashMap;

use super::builtin::{Builtin, built_in_names};
use super::table::{Actions, MacroId, Thing, Things};
use super::visibility::{Place, Visibility};
use crate::fault::{Elaborated, fail};
use crate::load::Loaded;
use crate::typed::symbols::{Action, ActionId, Agent, AttitudeId, Family, FamilyId, Sort, Symbols};
use crate::typed::value::AgentId;

/// What sort of thing the text around an expression asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    Formula,
    Program,
    Data,
    /// The argument of `does`: an action, or the agents that act.
    Event,
    /// The label of a rule, which is no declared name.
    Label,
    Unknown,
}

impl Position {
    pub(crate) fn of(sort: Sort) -> Self {
        match sort {
            Sort::Agent | Sort::Group => Self::Data,
            Sort::Formula | Sort::Fact => Self::Formula,
            Sort::Action | Sort::Program | Sort::Message => Self::Program,
        }
    }
}

/// A `define`.
#[derive(Debug)]
pub(crate) struct Macro {
    /// The position in which each parameter is first used.
    pub(crate) parameters: Vec<Position>,
    pub(crate) body: ExprId,
}

/// All that a name means at one place. Its position there tells which meaning is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Meaning {
    pub(crate) thing: Option<Thing>,
    pub(crate) action: Option<ActionId>,
    pub(crate) builtin: Option<Builtin>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reference {
    /// A bound variable, by how many others are bound inside it.
    Bound(usize),
    Global(Meaning),
}

pub(crate) struct Scope<'t> {
    pub(crate) tree: &'t Tree,
    pub(crate) sources: &'t Sources,
    pub(crate) visibility: Visibility,
    pub(crate) prefixes: &'t FxHashMap<FileId, Box<str>>,
    pub(crate) things: Things,
    pub(crate) actions: Actions,
    pub(crate) symbols: Symbols,
    pub(crate) macros: Vec<Macro>,
    /// The text of each of the symbols' signatures.
    pub(crate) acts: Vec<&'t tree::Act>,
    pub(crate) references: FxHashMap<ExprId, Reference>,
    /// For each trigger, the positions of the arguments that are new names.
    pub(crate) received: FxHashMap<ExprId, Vec<usize>>,
    pub(crate) outline: Outline<'t>,
    /// How many undeclared names have been met.
    pub(crate) undeclared_count: usize,
}

/// What is known of a theory before its declarations are read.
#[derive(Debug, Default)]
pub(crate) struct Outline<'t> {
    /// The first declaration of each name.
    pub(crate) declared_at: FxHashMap<&'t str, Place>,
    /// The first declaration of the protocol, if there is one.
    pub(crate) protocol: Option<Span>,
    pub(crate) has_blocks: bool,
    pub(crate) has_network: bool,
    /// The labels of the rules that do not apply, each with its file.
    pub(crate) hidden_rules: Vec<(FileId, &'t str)>,
}

impl<'t> Scope<'t> {
    pub(crate) fn new(loaded: &'t Loaded, sources: &'t Sources) -> Self {
        Self {
            tree: &loaded.tree,
            sources,
            visibility: Visibility::new(loaded),
            prefixes: &loaded.prefixes,
            things: Things::new(),
            actions: Actions::new(),
            symbols: Symbols::default(),
            macros: Vec::new(),
            acts: Vec::new(),
            references: FxHashMap::default(),
            received: FxHashMap::default(),
            outline: Outline::default(),
            undeclared_count: 0,
        }
    }

    /// The name that is declared for what `reader` calls `name`. They differ in a file that has an alias.
    pub(crate) fn full_name<'n>(&self, reader: FileId, name: &'n str) -> Cow<'n, str> {
        self.prefixes.get(&reader).map_or(name.into(), |prefix| format!("{prefix}{name}").into())
    }

    /// The same, for a name that is declared by its use.
    pub(crate) fn implied_name(&self, name: &str, span: Span) -> Name {
        Name { text: self.full_name(span.file, name).into(), span }
    }

    pub(crate) fn meaning(&self, reader: FileId, name: &str) -> Meaning {
        let full_name: Cow<'_, str> = self.full_name(reader, name);
        Meaning {
            thing: self.things.seen(&self.visibility, reader, &full_name),
            action: self.actions.seen(&self.visibility, reader, &full_name),
            builtin: Builtin::named(name),
        }
    }

    /// The action named `skip` that a block's file declares, if it does.
    pub(crate) fn skip_of(&self, block: &tree::Block) -> Option<ActionId> {
        self.meaning(self.tree.span(block.agents).file, Builtin::Skip.name()).action
    }

    pub(crate) fn visible_names(&self, reader: FileId) -> impl Iterator<Item = &str> {
        let things = self.things.seen_names(&self.visibility, reader);
        things.chain(self.actions.seen_names(&self.visibility, reader)).chain(built_in_names())
    }

    /// What a declaration of `name` must agree with.
    pub(crate) fn namesake(&self, name: &Name, is_local: bool) -> Option<Thing> {
        let place = Place { span: name.span, is_local };
        self.things.namesake(&self.visibility, &name.text, place).map(|entry| entry.symbol)
    }

    pub(crate) fn declare(&mut self, name: &Name, is_local: bool, thing: Thing) -> Elaborated<Thing> {
        let place = Place { span: name.span, is_local };
        // A macro may be a program, so no position tells it from an action.
        if let (Thing::Macro(_), Some(action)) =
            (thing, self.actions.namesake(&self.visibility, &name.text, place))
        {
            return self.already_declared(name, action.span());
        }
        match self.things.declare(&self.visibility, &name.text, place, thing) {
            Ok(()) => Ok(thing),
            Err(rival) => self.already_declared(name, rival),
        }
    }

    pub(crate) fn declare_agent(&mut self, name: &Name, is_local: bool) -> Elaborated<AgentId> {
        let new = AgentId(self.symbols.agents.len());
        let agent = if let Some(Thing::Agent(known)) = self.namesake(name, is_local) { known } else { new };
        self.declare(name, is_local, Thing::Agent(agent))?;
        if agent == new {
            self.symbols.agents.push(Agent {
                name: name.text.clone(),
                is_inferred: false,
                is_in_use: false,
                rank: new.0,
            });
        }
        Ok(agent)
    }

    pub(crate) fn declare_family(
        &mut self,
        name: &Name,
        is_local: bool,
        family: Family,
    ) -> Elaborated<FamilyId> {
        let new = FamilyId(self.symbols.families.len());
        let id: FamilyId = match self.namesake(name, is_local) {
            Some(Thing::Family(known)) if self.symbols[known] == family => known,
            _ => new,
        };
        self.declare(name, is_local, Thing::Family(id))?;
        if id == new {
            self.symbols.families.push(family);
        }
        Ok(id)
    }

    /// A word is the same in every file that has it.
    pub(crate) fn declare_word(&mut self, name: &Name, is_local: bool) -> Elaborated<Thing> {
        let words: &mut Vec<Box<str>> = &mut self.symbols.words;
        let word: usize = words.iter().position(|known| *known == name.text).unwrap_or_else(|| {
            words.push(name.text.clone());
            words.len() - 1
        });
        self.declare(name, is_local, Thing::Word(word))
    }

    pub(crate) fn declare_attitude(&mut self, name: &Name, is_local: bool) -> Elaborated<Thing> {
        let attitude: AttitudeId = match self.namesake(name, is_local) {
            Some(Thing::Attitude(known)) => known,
            _ => {
                self.symbols.attitudes.push(name.text.clone());
                AttitudeId(self.symbols.attitudes.len() - 1)
            }
        };
        self.declare(name, is_local, Thing::Attitude(attitude))
    }

    pub(crate) fn declare_macro(&mut self, name: &Name, is_local: bool, new: Macro) -> Elaborated<Thing> {
        self.macros.push(new);
        self.declare(name, is_local, Thing::Macro(MacroId(self.macros.len() - 1)))
    }

    pub(crate) fn declare_action(&mut self, name: &Name, is_local: bool) -> Elaborated<ActionId> {
        let place = Place { span: name.span, is_local };
        if let Some(entry) = self.things.namesake(&self.visibility, &name.text, place)
            && matches!(entry.symbol, Thing::Macro(_))
        {
            return self.already_declared(name, entry.span());
        }
        let new = ActionId(self.symbols.actions.len());
        let action =
            self.actions.namesake(&self.visibility, &name.text, place).map_or(new, |entry| entry.symbol);
        if let Err(rival) = self.actions.declare(&self.visibility, &name.text, place, action) {
            return self.already_declared(name, rival);
        }
        if action == new {
            self.symbols.actions.push(Action {
                name: name.text.clone(),
                is_plain: false,
                is_not_understood: &*name.text == "not-understood",
                act: None,
                is_in_use: false,
            });
        }
        Ok(action)
    }

    pub(crate) fn already_declared<T>(&self, name: &Name, rival: Span) -> Elaborated<T> {
        let rival: String = self.sources.place(rival);
        fail(
            name.span,
            format!("`{}` is already declared as something else, at {rival}", name.text),
            "rename one of them; a `param` is changed with --set",
        )
    }

    /// The agents that `stem[k]` can be in the file of `stem`, by their numbers.
    pub(crate) fn numbered_agents(&self, stem: &Name) -> FxHashMap<i64, AgentId> {
        let full_stem: Cow<'_, str> = self.full_name(stem.span.file, &stem.text);
        let numbered = |agent: AgentId| {
            let name: &str = &self.symbols[agent].name;
            let digits: &str = name.strip_prefix(&*full_stem)?;
            let number = digits.parse::<i64>().ok().filter(|number| number.to_string() == digits)?;
            let seen: Option<Thing> = self.things.seen(&self.visibility, stem.span.file, name);
            (seen == Some(Thing::Agent(agent))).then_some((number, agent))
        };
        (0..self.symbols.agents.len()).map(AgentId).filter_map(numbered).collect()
    }
}
