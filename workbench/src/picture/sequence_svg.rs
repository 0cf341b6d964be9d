//! A sequence diagram as SVG.

use super::canvas::{Area, BLUE, Canvas, FAULT, INK, LINE, PLAIN, Paint, Point, RED, YELLOW, measure};
use super::{LABEL_COLUMNS, NOTE_COLUMNS, wrapped};
use crate::diagram::{Arrival, Event, Frame, Sequence};

/// The space around a text.
const ROOM: f64 = 10.0;
/// How far a frame stands inside the one around it.
const INSET: f64 = 7.0;
const FRAME: &str = "#8c959f";
const LOOP_WIDTH: f64 = 24.0;
/// Slanted arrows need so much room to be told apart.
const SLANT_WIDTH: f64 = 190.0;
/// How far a message that is not received gets, as a share of its way.
const REACH_OF_LOST: f64 = 0.6;
const REACH_IN_FLIGHT: f64 = 0.9;

pub fn keyword(frame: Frame) -> &'static str {
    match frame {
        Frame::Optional => "opt",
        Frame::Alternatives => "alt",
        Frame::Loop => "loop",
    }
}

/// Returns the text of an event, as it is drawn.
fn lines(event: &Event) -> Vec<String> {
    match event {
        Event::Note { lane: None, lines, .. } => wrapped(lines, NOTE_COLUMNS * 3 / 4),
        Event::Message { lines, .. }
        | Event::Sent { lines, .. }
        | Event::Ended { lines, .. }
        | Event::Note { lines, .. } => wrapped(lines, LABEL_COLUMNS),
        Event::Begin(frame, condition) if condition.is_empty() => vec![keyword(*frame).to_owned()],
        Event::Begin(frame, condition) => {
            wrapped(&[format!("{} [{condition}]", keyword(*frame))], NOTE_COLUMNS)
        }
        Event::Or | Event::End | Event::Step(_) => Vec::new(),
    }
}

/// Returns the gap that a message's label is in: gap `k` is to the left of lane `k`.
fn gap_of(from: usize, to: &[usize]) -> usize {
    if to.iter().all(|&lane| lane < from) { from } else { from + 1 }
}

/// Slanted arrows would cross a label between the lanes, so that of an outer lane stands outside.
fn gap_of_sent(from: usize, to: &[usize], lanes: usize) -> usize {
    match from {
        0 => 0,
        _ if from + 1 == lanes => lanes,
        _ => gap_of(from, to),
    }
}

/// Returns where each lane is, and then the right edge.
fn positions(sequence: &Sequence) -> Vec<f64> {
    let mut gaps: Vec<f64> = vec![ROOM; sequence.lanes.len() + 1];
    for (lane, name) in sequence.lanes.iter().enumerate() {
        let half: f64 = measure(std::slice::from_ref(name)).0.max(40.0) / 2.0 + ROOM;
        gaps[lane..=lane + 1].iter_mut().for_each(|gap| *gap += half);
    }
    let (mut least, mut inset, mut deepest): (f64, f64, f64) = Default::default();
    for event in &sequence.events {
        let width: f64 = measure(&lines(event)).0 + 3.0 * ROOM;
        match *event {
            Event::Message { from, ref to, .. } => gaps[gap_of(from, to)] = gaps[gap_of(from, to)].max(width),
            Event::Sent { from, ref to, .. } => {
                let own: usize = gap_of_sent(from, to, sequence.lanes.len());
                gaps[own] = gaps[own].max(width);
                gaps[gap_of(from, to)] = gaps[gap_of(from, to)].max(SLANT_WIDTH);
            }
            Event::Note { lane: Some(lane), .. } | Event::Ended { lane, .. } => {
                gaps[lane..=lane + 1].iter_mut().for_each(|gap| *gap = gap.max(width / 2.0 + 2.0))
            }
            Event::Begin(..) => inset += INSET,
            Event::End => inset -= INSET,
            _ => {}
        }
        if matches!(event, Event::Begin(..) | Event::Note { lane: None, .. }) {
            least = least.max(width + 2.0 * inset);
        }
        deepest = deepest.max(inset);
    }
    for outer in [0, sequence.lanes.len()] {
        gaps[outer] += deepest;
    }
    let extra = (least - gaps.iter().sum::<f64>()).max(0.0) / gaps.len() as f64;
    let mut x: f64 = 0.0;
    let next = |gap: f64| {
        x += gap + extra;
        x
    };
    gaps.into_iter().map(next).collect()
}

#[derive(Clone, Copy)]
struct Departure {
    point: Point,
    step: Option<usize>,
    is_duplicate: bool,
}

struct Page {
    canvas: Canvas,
    lanes: Vec<f64>,
    width: f64,
    y: f64,
    /// The tops of the frames that are open, outermost first.
    frames: Vec<f64>,
    /// The step of a run that is being drawn, if any.
    step: Option<usize>,
    /// Those of the messages that take time.
    departures: Vec<Departure>,
    /// Their arrows lie under all the text.
    arrows: Canvas,
}

pub fn write(title: &str, sequence: &Sequence) -> String {
    let mut lanes: Vec<f64> = positions(sequence);
    let width: f64 = lanes.pop().unwrap_or_default();
    let header: f64 = LINE + ROOM;
    let (canvas, departures, arrows, frames) = Default::default();
    let mut page = Page { canvas, lanes, width, y: header + ROOM, frames, step: None, departures, arrows };
    sequence.events.iter().for_each(|event| page.event(event));
    page.begin_step(None);
    let mut canvas = Canvas::default();
    for (name, &x) in sequence.lanes.iter().zip(&page.lanes) {
        let name: &[String] = std::slice::from_ref(name);
        let width: f64 = measure(name).0.max(40.0) + ROOM + 4.0;
        let area = Area { left: x - width / 2.0, top: 0.0, width, height: header };
        canvas.line(&format!("M{x:.1} {header}V{:.1}", page.y), "#afb8c1", false);
        canvas.rectangle(area, 4.0, BLUE);
        canvas.centred(name, area);
    }
    canvas.append(&page.arrows);
    canvas.append(&page.canvas);
    canvas.finish(title, (width, page.y), &sequence.notes)
}

impl Page {
    fn begin_step(&mut self, step: Option<usize>) {
        self.step.inspect(|_| self.canvas.end_group());
        step.inspect(|&number| self.canvas.begin_group("step", number));
        self.step = step;
    }

    /// Returns the full width, inside the frames that are open, from `top` down.
    fn across(&self, top: f64, height: f64) -> Area {
        let left: f64 = INSET * self.frames.len() as f64;
        Area { left, top, width: self.width - 2.0 * left, height }
    }

    fn event(&mut self, event: &Event) {
        let lines: Vec<String> = lines(event);
        let (width, height): Point = measure(&lines);
        match *event {
            Event::Message { from, ref to, is_fault, .. } => {
                let colour: &str = if is_fault { RED } else { INK };
                let left: f64 = self.lanes[from] + if gap_of(from, to) > from { ROOM } else { -ROOM - width };
                self.canvas.text(&lines, (left, self.y), colour);
                self.y += height + 3.0;
                self.arrows(from, to, colour);
            }
            Event::Sent { from, ref to, is_duplicate, is_fault, .. } => {
                let left: f64 = self.lanes[from]
                    + if gap_of_sent(from, to, self.lanes.len()) > from { ROOM } else { -ROOM - width };
                self.canvas.rectangle(Area { left, top: self.y, width, height }, 0.0, (PLAIN.0, "none"));
                self.canvas.text(&lines, (left, self.y), if is_fault { RED } else { INK });
                let is_outside: bool = gap_of_sent(from, to, self.lanes.len()) != gap_of(from, to);
                let point: Point =
                    (self.lanes[from], self.y + if is_outside { LINE / 2.0 } else { height + 3.0 });
                self.departures.extend(to.iter().map(|_| Departure { point, step: self.step, is_duplicate }));
                self.y += height + 3.0;
            }
            Event::Ended { letter, lane, arrival, is_fault, .. } => {
                self.y += ROOM;
                self.slanted_arrow(letter, lane, arrival, if is_fault { RED } else { INK }, &lines);
            }
            Event::Note { lane, is_fault, .. } => {
                let (left, width): (f64, f64) = match lane {
                    Some(lane) => (self.lanes[lane] - width / 2.0 - ROOM, width + 2.0 * ROOM),
                    None => (self.across(0.0, 0.0).left + ROOM / 2.0, self.across(0.0, 0.0).width - ROOM),
                };
                let area = Area { left, top: self.y, width, height: height + 8.0 };
                let paint: Paint = if is_fault { FAULT } else { YELLOW };
                self.canvas.rectangle(area, 2.0, paint);
                self.canvas.centred(&lines, area);
                self.y += area.height;
            }
            Event::Begin(..) => {
                let tab = Area { width: width + 12.0, ..self.across(self.y, height + 6.0) };
                self.canvas.rectangle(tab, 0.0, ("#f6f8fa", FRAME));
                self.canvas.centred(&lines, tab);
                self.frames.push(self.y);
                self.y += height + 2.0;
            }
            Event::Or => {
                let Area { left, width, .. } = self.across(0.0, 0.0);
                self.canvas.line(
                    &format!("M{:.1} {:.1}h{:.1}", left - INSET, self.y, width + 2.0 * INSET),
                    FRAME,
                    true,
                )
            }
            Event::End => {
                let top: f64 = self.frames.pop().unwrap_or_default();
                self.canvas.rectangle(self.across(top, self.y - top), 0.0, ("none", FRAME));
            }
            Event::Step(number) => return self.begin_step(Some(number)),
        }
        self.y += ROOM;
    }

    /// Draws a message from where it left to this height, with a text under its end.
    fn slanted_arrow(
        &mut self,
        letter: usize,
        lane: usize,
        arrival: Arrival,
        colour: &str,
        lines: &[String],
    ) {
        let Departure { point: (left, top), step, is_duplicate } = self.departures[letter];
        let reach: f64 = match arrival {
            Arrival::Received => 1.0,
            Arrival::Lost => REACH_OF_LOST,
            Arrival::InFlight => REACH_IN_FLIGHT,
        };
        let (x, y): Point = (left + reach * (self.lanes[lane] - left), self.y);
        // The line belongs to the sending, and its head to the arrival.
        step.inspect(|&number| self.arrows.begin_group("step", number));
        self.arrows.line(&format!("M{left:.1} {top:.1}L{x:.1} {y:.1}"), colour, is_duplicate);
        step.inspect(|_| self.arrows.end_group());
        let length: f64 = (x - left).hypot(y - top);
        match arrival {
            Arrival::Lost => {
                self.canvas.line(&format!("M{:.1} {:.1}l10 10m0 -10l-10 10", x - 5.0, y - 5.0), RED, false)
            }
            _ => self.canvas.head((x, y), ((x - left) / length, (y - top) / length), colour),
        }
        let (width, height): Point = measure(lines);
        let area =
            Area { left: x - width / 2.0 - 4.0, top: y + 6.0, width: width + 8.0, height: height + 4.0 };
        self.canvas.rectangle(area, 2.0, if arrival == Arrival::Received { YELLOW } else { FAULT });
        self.canvas.centred(lines, area);
        self.y = area.top + area.height;
    }

    /// Draws one line, with a head at each receiver.
    fn arrows(&mut self, from: usize, to: &[usize], colour: &str) {
        let start: f64 = self.lanes[from];
        let y: f64 = self.y;
        for end in to.iter().filter(|&&lane| lane != from).map(|&lane| self.lanes[lane]) {
            self.canvas.line(&format!("M{start:.1} {y:.1}H{end:.1}"), colour, false);
            self.canvas.head((end, y), ((end - start).signum(), 0.0), colour);
        }
        if to.contains(&from) {
            self.canvas.line(&format!("M{start:.1} {y:.1}h{LOOP_WIDTH}v12h-{LOOP_WIDTH}"), colour, false);
            self.y += 12.0;
            self.canvas.head((start, self.y), (-1.0, 0.0), colour);
        }
    }
}
