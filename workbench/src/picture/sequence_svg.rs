//! A sequence diagram as SVG.

use super::canvas::{Area, BLUE, Canvas, FAULT, GREY, INK, LINE, Paint, Point, RED, YELLOW, measure};
use super::{LABEL_COLUMNS, NOTE_COLUMNS, wrapped};
use crate::diagram::{Arrival, Event, Frame, Sequence};

/// The space around a text.
const ROOM: f64 = 10.0;
const LOOP_WIDTH: f64 = 24.0;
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
        Event::Begin(frame, condition) => {
            wrapped(&[format!("{} [{condition}]", keyword(*frame))], NOTE_COLUMNS)
        }
        Event::Or | Event::End => Vec::new(),
    }
}

/// Returns the gap that a message's label is in: gap `k` is to the left of lane `k`.
fn gap_of(from: usize, to: &[usize]) -> usize {
    if to.iter().all(|&lane| lane < from) { from } else { from + 1 }
}

/// Returns where each lane is, and then the right edge.
fn positions(sequence: &Sequence) -> Vec<f64> {
    let mut gaps: Vec<f64> = vec![ROOM; sequence.lanes.len() + 1];
    for (lane, name) in sequence.lanes.iter().enumerate() {
        let half: f64 = measure(std::slice::from_ref(name)).0.max(40.0) / 2.0 + ROOM;
        gaps[lane..=lane + 1].iter_mut().for_each(|gap| *gap += half);
    }
    let mut least: f64 = 0.0;
    for event in &sequence.events {
        let width: f64 = measure(&lines(event)).0 + 3.0 * ROOM;
        match *event {
            Event::Message { from, ref to, .. } => gaps[gap_of(from, to)] = gaps[gap_of(from, to)].max(width),
            // Half of the gap stays free for the arrows that cross.
            Event::Sent { from, ref to, .. } => {
                gaps[gap_of(from, to)] = gaps[gap_of(from, to)].max(1.6 * width)
            }
            Event::Note { lane: Some(lane), .. } | Event::Ended { lane, .. } => {
                gaps[lane..=lane + 1].iter_mut().for_each(|gap| *gap = gap.max(width / 2.0 + 2.0))
            }
            _ => least = least.max(width),
        }
    }
    let extra = (least - gaps.iter().sum::<f64>()).max(0.0) / gaps.len() as f64;
    let mut x: f64 = 0.0;
    let next = |gap: f64| {
        x += gap + extra;
        x
    };
    gaps.into_iter().map(next).collect()
}

struct Page {
    canvas: Canvas,
    lanes: Vec<f64>,
    width: f64,
    y: f64,
    /// The top of the frame that is open.
    frame: f64,
    /// Where each message that takes time has left, and whether it is a duplicate.
    departures: Vec<(Point, bool)>,
    /// Their arrows lie under all the text.
    arrows: Canvas,
}

pub fn write(title: &str, sequence: &Sequence) -> String {
    let mut lanes: Vec<f64> = positions(sequence);
    let width: f64 = lanes.pop().unwrap_or_default();
    let header: f64 = LINE + ROOM;
    let (canvas, departures, arrows) = Default::default();
    let mut page = Page { canvas, lanes, width, y: header + ROOM, frame: 0.0, departures, arrows };
    sequence.events.iter().for_each(|event| page.event(event));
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
    canvas.finish(title, (width, page.y), &[])
}

impl Page {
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
                let left: f64 = self.lanes[from] + if gap_of(from, to) > from { ROOM } else { -ROOM - width };
                self.canvas.text(&lines, (left, self.y), if is_fault { RED } else { INK });
                self.y += height + 3.0;
                self.departures.extend(to.iter().map(|_| ((self.lanes[from], self.y), is_duplicate)));
            }
            Event::Ended { letter, lane, arrival, is_fault, .. } => {
                self.y += ROOM;
                self.slanted_arrow(letter, lane, arrival, if is_fault { RED } else { INK }, &lines);
            }
            Event::Note { lane, is_fault, .. } => {
                let (left, width): (f64, f64) = match lane {
                    Some(lane) => (self.lanes[lane] - width / 2.0 - ROOM, width + 2.0 * ROOM),
                    None => (ROOM / 2.0, self.width - ROOM),
                };
                let area = Area { left, top: self.y, width, height: height + 8.0 };
                let paint: Paint = if is_fault { FAULT } else { YELLOW };
                self.canvas.rectangle(area, 2.0, paint);
                self.canvas.centred(&lines, area);
                self.y += area.height;
            }
            Event::Begin(..) => {
                self.frame = self.y;
                let area = Area { left: 0.0, top: self.y, width: self.width, height: height + 6.0 };
                self.canvas.rectangle(area, 0.0, ("#f6f8fa", "none"));
                self.canvas.text(&lines, (6.0, self.y + 3.0), INK);
                self.y += height + 2.0;
            }
            Event::Or => self.canvas.line(&format!("M0 {:.1}h{:.1}", self.y, self.width), "#8c959f", true),
            Event::End => {
                let area =
                    Area { left: 0.0, top: self.frame, width: self.width, height: self.y - self.frame };
                self.canvas.rectangle(area, 0.0, ("none", GREY));
            }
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
        let ((left, top), is_duplicate): (Point, bool) = self.departures[letter];
        let reach: f64 = match arrival {
            Arrival::Received => 1.0,
            Arrival::Lost => REACH_OF_LOST,
            Arrival::InFlight => REACH_IN_FLIGHT,
        };
        let (x, y): Point = (left + reach * (self.lanes[lane] - left), self.y);
        self.arrows.line(&format!("M{left:.1} {top:.1}L{x:.1} {y:.1}"), colour, is_duplicate);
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
