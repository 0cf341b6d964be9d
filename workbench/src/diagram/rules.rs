//! A protocol as a sequence diagram: a frame for each rule, with its guard and its moves.

use anml_elaborate::statechart::Form;
use anml_kernel::{Formula, Program};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::lanes::Lanes;
use super::{Event, Frame, MAX_NODES, Sequence, Subject, TooLarge};

/// What the moves of one form show.
#[derive(Clone, Default)]
struct FormMoves {
    /// One action for each event that the moves make on the lanes.
    by_look: IndexMap<Event, Program>,
    is_sequence: bool,
    has_effect: bool,
}

impl Subject<'_> {
    pub fn sequence(&self) -> Result<Sequence, TooLarge> {
        let actions = self.system.moves().iter().map(|rule_move| rule_move.action);
        let lanes = Lanes::new(self, actions, 0);
        let midway_states: FxHashSet<Formula> = self.statechart.midway.iter().copied().collect();
        let mut forms: Vec<FormMoves> = vec![FormMoves::default(); self.statechart.forms.len()];
        for (move_id, rule_move) in (0..).zip(self.system.moves()) {
            let envelope = self.parties.envelope(rule_move.action);
            let instance = self.statechart.instance_of(move_id);
            let form = &mut forms[instance.form];
            form.by_look
                .entry(lanes.event(&envelope, vec![envelope.name.to_owned()]))
                .or_insert(rule_move.action);
            form.is_sequence |= midway_states.contains(&rule_move.guard);
            form.has_effect |= !instance.effect.is_empty() || !rule_move.writes.is_empty();
        }
        let mut frames: IndexMap<(usize, &str), Vec<Vec<Event>>> = IndexMap::new();
        for (Form { rule, guard, program, effect }, FormMoves { by_look: moves, is_sequence, has_effect }) in
            self.statechart.forms.iter().zip(forms)
        {
            let is_choice = !is_sequence;
            let event = |(index, &action): (usize, &Program)| {
                let envelope = self.parties.envelope(action);
                // What is written has the variables, where an action has one value of each.
                let is_general =
                    moves.len() == 1 && (lanes.hides_parties(&envelope) || !envelope.content.is_empty());
                let mut lines: Vec<String> =
                    vec![if is_general { program.clone() } else { self.caption(action) }];
                let is_last = is_choice || index + 1 == moves.len();
                lines.extend((is_last && has_effect).then(|| format!("/ {effect}")));
                lanes.event(&envelope, lines)
            };
            let events = moves.values().enumerate().map(event);
            let options: &mut Vec<Vec<Event>> = frames.entry((*rule, guard)).or_default();
            if is_choice {
                options.extend(events.map(|event| vec![event]));
            } else {
                options.push(events.collect());
            }
        }
        let mut events: Vec<Event> = Vec::new();
        for ((_, guard), options) in frames.into_iter().filter(|(_, options)| !options.is_empty()) {
            let frame: Frame = if options.len() > 1 { Frame::Alternatives } else { Frame::Optional };
            events.push(Event::Begin(frame, guard.to_owned()));
            events.extend(options.join(&Event::Or));
            events.push(Event::End);
        }
        if events.len() > 3 * MAX_NODES || lanes.names.len() > MAX_NODES {
            return Err(TooLarge::Graph);
        }
        Ok(Sequence { lanes: lanes.names, events })
    }
}
