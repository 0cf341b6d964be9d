//! Writes SVG. The type is monospaced, so the size of a text is known without its font.

use unicode_width::UnicodeWidthStr;

use crate::report::markup::xml;

const COLUMN: f64 = 7.25;
pub const LINE: f64 = 15.0;
const MARGIN: f64 = 16.0;
/// A formula that is too long for a line is broken beside one of these.
const OPERATORS: [char; 9] = ['&', '|', ',', ':', '=', '<', '>', '+', '-'];

pub const INK: &str = "#24292f";
pub const GREY: &str = "#57606a";
pub const RED: &str = "#cf222e";

/// A fill and an outline.
pub type Paint = (&'static str, &'static str);
pub const PLAIN: Paint = ("#ffffff", INK);
pub const BLUE: Paint = ("#ddf4ff", "#0969da");
pub const GREEN: Paint = ("#dafbe1", "#1a7f37");
pub const YELLOW: Paint = ("#fff8c5", "#9a6700");
pub const FAULT: Paint = ("#ffebe9", RED);

pub type Point = (f64, f64);

#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn centre(self) -> Point {
        (self.left + self.width / 2.0, self.top + self.height / 2.0)
    }

    pub fn inset(self, by: f64) -> Self {
        Self {
            left: self.left + by,
            top: self.top + by,
            width: self.width - 2.0 * by,
            height: self.height - 2.0 * by,
        }
    }
}

/// Returns the width and the height of some lines.
pub fn measure(lines: &[String]) -> Point {
    (COLUMN * lines.iter().map(|line| line.width()).max().unwrap_or(0) as f64, LINE * lines.len() as f64)
}

#[derive(Default)]
pub struct Canvas(String);

impl Canvas {
    pub fn rectangle(&mut self, area: Area, radius: f64, (fill, stroke): Paint) {
        let Area { left, top, width, height } = area;
        self.0 += &format!(
            "<rect x=\"{left:.1}\" y=\"{top:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" rx=\"{radius:.1}\" \
             fill=\"{fill}\" stroke=\"{stroke}\"/>\n"
        );
    }

    pub fn ellipse(&mut self, area: Area, (fill, stroke): Paint) {
        let ((x, y), across, down): (Point, f64, f64) = (area.centre(), area.width / 2.0, area.height / 2.0);
        self.0 += &format!(
            "<ellipse cx=\"{x:.1}\" cy=\"{y:.1}\" rx=\"{across:.1}\" ry=\"{down:.1}\" fill=\"{fill}\" stroke=\"{stroke}\"/>\n"
        );
    }

    /// Draws lines of text from their top left corner. A line that qualifies the one before it is
    /// fainter.
    pub fn text(&mut self, lines: &[String], (left, top): Point, colour: &str) {
        let mut is_faint = false;
        for (index, line) in lines.iter().enumerate() {
            let goes_on = index > 0
                && is_faint
                && (lines[index - 1].ends_with(OPERATORS) || line.starts_with(OPERATORS));
            is_faint = line.starts_with(['[', '/']) || goes_on;
            let y: f64 = top + LINE * index as f64 + 11.5;
            let colour: &str = if is_faint { GREY } else { colour };
            self.0 += &format!("<text x=\"{left:.1}\" y=\"{y:.1}\" fill=\"{colour}\">{}</text>\n", xml(line));
        }
    }

    pub fn centred(&mut self, lines: &[String], area: Area) {
        let ((x, y), (width, height)): (Point, Point) = (area.centre(), measure(lines));
        self.text(lines, (x - width / 2.0, y - height / 2.0), INK);
    }

    /// Draws a line. `path` is in SVG's own notation.
    pub fn line(&mut self, path: &str, colour: &str, is_dashed: bool) {
        let dashes: &str = if is_dashed { " stroke-dasharray=\"5 4\"" } else { "" };
        self.0 += &format!("<path d=\"{path}\" fill=\"none\" stroke=\"{colour}\"{dashes}/>\n");
    }

    /// Draws an arrowhead with its tip at a point. Its direction must have length 1.
    pub fn head(&mut self, (x, y): Point, (across, down): Point, colour: &str) {
        let corner = |side: f64| {
            format!("{:.1} {:.1}", x - 8.0 * across + side * down, y - 8.0 * down - side * across)
        };
        self.0 +=
            &format!("<path d=\"M{x:.1} {y:.1}L{}L{}Z\" fill=\"{colour}\"/>\n", corner(3.5), corner(-3.5));
    }

    /// Marks what follows with an attribute `data-KEY`, by which a page can bring it out.
    pub fn begin_group(&mut self, key: &str, number: usize) {
        self.0 += &format!("<g data-{key}=\"{number}\">\n");
    }

    pub fn end_group(&mut self) {
        self.0 += "</g>\n";
    }

    pub fn append(&mut self, above: &Self) {
        self.0 += &above.0;
    }

    /// Returns the document, with `notes` below what has been drawn between the origin and `size`.
    pub fn finish(mut self, title: &str, size: Point, notes: &[String]) -> String {
        let notes: Vec<String> = super::wrapped(notes, super::NOTE_COLUMNS.max((size.0 / COLUMN) as usize));
        let extra: Point = measure(&notes);
        self.text(&notes, (0.0, size.1 + 12.0), GREY);
        let width: f64 = (size.0.max(extra.0) + 2.0 * MARGIN).ceil();
        let height: f64 =
            (size.1 + if notes.is_empty() { 0.0 } else { 12.0 + extra.1 } + 2.0 * MARGIN).ceil();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"-{MARGIN} -{MARGIN} {width} {height}\" font-size=\"12\" \
             font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\">\n<title>{}</title>\n\
             <rect x=\"-{MARGIN}\" y=\"-{MARGIN}\" width=\"{width}\" height=\"{height}\" fill=\"#ffffff\"/>\n{}</svg>\n",
            xml(title),
            self.0
        )
    }
}
