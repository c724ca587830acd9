//! A cluster's graph, as SVG: the cluster at the left, and each holder to the left of what it holds.

use std::fmt::{self, Formatter};

use super::Text;
use crate::{
    graph::{Graph, Part},
    report::Summary,
    text::printable,
};

const WIDTH: usize = 164;
const HEIGHT: usize = 38;
const COLUMN: usize = WIDTH + 30;
const ROW: usize = HEIGHT + 8;
const LETTERS: usize = 22;

/// The middle of a box's left edge.
type Point = (usize, usize);

pub(super) fn draw(f: &mut Formatter<'_>, cluster: &Summary) -> fmt::Result {
    let graph = &cluster.graph;
    let points = place(graph);
    let width = points.iter().map(|(x, _)| x + WIDTH).max().unwrap_or(WIDTH);
    let height = points.iter().map(|(_, y)| y + ROW / 2).max().unwrap_or(ROW);
    write!(
        f,
        "<figure><svg role=\"img\" aria-label=\"What the cluster owns\" width=\"{0}\" \
         viewBox=\"-1 0 {0} {height}\">",
        width + 2
    )?;
    let root = (0, height / 2);
    for (index, node) in graph.nodes.iter().enumerate() {
        let is_own = |index: usize| graph.nodes[index].part < Part::Blocker;
        let is_held = graph.edges.iter().any(|&(holder, held)| held == index && is_own(holder));
        if node.part < Part::Blocker && !is_held {
            edge(f, "owns", root, points[index])?;
        }
    }
    for &(holder, held) in &graph.edges {
        edge(f, "holds", points[holder], points[held])?;
    }
    node(f, "root", root, &format!("{} cluster", cluster.tool), &cluster.name)?;
    for (it, point) in graph.nodes.iter().zip(points) {
        node(f, words(it.part).0, point, &it.kind, &it.detail)?;
    }
    f.write_str("</svg><figcaption><i class=\"owns\">owns</i><i class=\"holds\">holds</i>")?;
    let mut parts: Vec<_> = graph.nodes.iter().map(|node| words(node.part)).collect();
    parts.dedup();
    parts
        .into_iter()
        .try_for_each(|(class, words)| write!(f, "<i class=\"{class}\">{words}</i>"))?;
    f.write_str("</figcaption></figure>")
}

fn words(part: Part) -> (&'static str, &'static str) {
    match part {
        Part::Leftover => ("left", "leftover"),
        Part::Data => ("data", "leftover with data"),
        Part::InUse => ("used", "in use"),
        Part::Blocker => ("foe", "blocker"),
        Part::Outside => ("outside", "not the cluster's"),
    }
}

/// Each box is as near as there is room for to the level of those that hold it.
fn place(Graph { nodes, edges }: &Graph) -> Vec<Point> {
    let mut rows = vec![0; nodes.len()];
    // By row, the first column that no edge runs through.
    let mut clear_from = vec![0; 2 * nodes.len()];
    let next = |index| edges.range((index, 0)..(index + 1, 0)).map(|(_, held)| *held);
    for column in 0..=nodes.iter().map(|node| node.column).max().unwrap_or(0) {
        let wish = |index: usize| {
            let holders = edges.iter().filter(|(_, held)| *held == index);
            let levels: Vec<usize> = holders.map(|(holder, _)| rows[*holder]).collect();
            levels.iter().sum::<usize>().checked_div(levels.len()).unwrap_or(0)
        };
        let here = (0..nodes.len()).filter(|index| nodes[*index].column == column);
        // Those that lead to the same box come together.
        let nearest = |index| next(index).map(|held| (nodes[held].column, held)).min();
        let mut here: Vec<_> =
            here.map(|it| (wish(it), nearest(it).is_none(), nearest(it), it)).collect();
        here.sort_unstable();
        for (wish, _, nearest, index) in here {
            let row = (wish..).find(|row| clear_from.get(*row).is_none_or(|it| *it <= column));
            rows[index] = row.unwrap_or(wish);
            clear_from.resize(clear_from.len().max(rows[index] + 1), 0);
            let farthest =
                next(index).map(|held| nodes[held].column).max().or(nearest.map(|it| it.0));
            clear_from[rows[index]] = farthest.unwrap_or(column + 1);
        }
    }
    nodes
        .iter()
        .zip(rows)
        .map(|(it, row)| ((it.column + 1) * COLUMN, row * ROW + ROW / 2))
        .collect()
}

/// It runs level until the last gap between columns, so that it passes behind no box.
fn edge(f: &mut Formatter<'_>, class: &str, (x, y): Point, (to_x, to_y): Point) -> fmt::Result {
    let (x, bend) = (x + WIDTH, to_x - (COLUMN - WIDTH));
    let middle = bend.midpoint(to_x);
    write!(
        f,
        "<path class=\"{class}\" d=\"M{x} {y}H{bend}C{middle} {y} {middle} {to_y} {to_x} {to_y}"
    )?;
    f.write_str(if class == "holds" { "m-4-3l4 3l-4 3\"/>" } else { "\"/>" })
}

fn node(f: &mut Formatter<'_>, class: &str, (x, y): Point, kind: &str, name: &str) -> fmt::Result {
    write!(
        f,
        "<g class=\"{class}\" transform=\"translate({x} {})\"><title>{}</title>\
         <rect width=\"{WIDTH}\" height=\"{HEIGHT}\" rx=\"6\"/>\
         <text x=\"9\" y=\"16\">{}</text><text class=\"name\" x=\"9\" y=\"30\">{}</text></g>",
        y - HEIGHT / 2,
        Text(name),
        Text(&shortened(kind, LETTERS + 3)),
        Text(&shortened(name, LETTERS)),
    )
}

/// Names that are alike differ at one end or the other.
fn shortened(text: &str, most: usize) -> String {
    let letters: Vec<_> = printable(text).chars().collect();
    if letters.len() <= most {
        return String::from_iter(letters);
    }
    let (start, end) = (&letters[..most / 2], &letters[letters.len() - (most - 1) / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}
