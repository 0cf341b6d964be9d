//! Orders variables by activity (VSIDS). Only those that have been in a conflict are ranked.

use super::literal::Lit;
use super::trail::Trail;

const DECAY: f64 = 0.95;
const RESCALE_AT: f64 = 1e100;
const ABSENT: u32 = u32::MAX;

pub(super) struct Order {
    activity: Vec<f64>,
    increment: f64,
    /// A binary heap, most active first.
    heap: Vec<u32>,
    position: Vec<u32>,
}

impl Default for Order {
    fn default() -> Self {
        Self { activity: Vec::new(), increment: 1.0, heap: Vec::new(), position: Vec::new() }
    }
}

impl Order {
    pub(super) fn add_variable(&mut self) {
        self.activity.push(0.0);
        self.position.push(ABSENT);
    }

    pub(super) fn bump(&mut self, variable: usize) {
        self.activity[variable] += self.increment;
        match self.position[variable] {
            ABSENT => self.restore(variable),
            position => self.sift_up(variable as u32, position as usize),
        }
    }

    pub(super) fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > RESCALE_AT {
            self.activity.iter_mut().for_each(|activity| *activity /= RESCALE_AT);
            self.increment /= RESCALE_AT;
        }
    }

    #[inline]
    pub(super) fn restore(&mut self, variable: usize) {
        if self.position[variable] == ABSENT && self.activity[variable] > 0.0 {
            self.heap.push(variable as u32);
            self.sift_up(variable as u32, self.heap.len() - 1);
        }
    }

    pub(super) fn most_active_open(&mut self, trail: &Trail) -> Option<usize> {
        loop {
            let top = *self.heap.first()? as usize;
            if trail.is_open(Lit::positive(top)) {
                return Some(top);
            }
            self.position[top] = ABSENT;
            let last: u32 = self.heap.pop()?;
            if !self.heap.is_empty() {
                self.sift_down(last);
            }
        }
    }

    fn place(&mut self, variable: u32, position: usize) {
        self.heap[position] = variable;
        self.position[variable as usize] = position as u32;
    }

    fn outranks(&self, one: u32, other: u32) -> bool {
        self.activity[one as usize] > self.activity[other as usize]
    }

    fn sift_up(&mut self, variable: u32, mut position: usize) {
        while position > 0 && self.outranks(variable, self.heap[(position - 1) / 2]) {
            self.place(self.heap[(position - 1) / 2], position);
            position = (position - 1) / 2;
        }
        self.place(variable, position);
    }

    fn sift_down(&mut self, variable: u32) {
        let mut position: usize = 0;
        while let Some(&left) = self.heap.get(2 * position + 1) {
            let right_wins = self.heap.get(2 * position + 2).is_some_and(|&right| self.outranks(right, left));
            let child: usize = 2 * position + 1 + usize::from(right_wins);
            if !self.outranks(self.heap[child], variable) {
                break;
            }
            self.place(self.heap[child], position);
            position = child;
        }
        self.place(variable, position);
    }
}
