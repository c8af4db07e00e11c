//! Extends what is known of an order to a total one, which saves all but a few instances of its axioms.

use indexmap::IndexMap;

/// For each element: those that it precedes.
pub type Graph = IndexMap<i128, Vec<i128>>;

/// The elements from the greatest down, or else a shortest cycle.
pub fn descending(graph: &Graph) -> Result<Vec<i128>, Vec<i128>> {
    let mut sorted = Vec::new();
    while let Some((&next, _)) = graph.iter().find(|(own, greater)| {
        !sorted.contains(*own) && greater.iter().all(|other| sorted.contains(other))
    }) {
        sorted.push(next);
    }
    let rest = graph.keys().filter(|own| !sorted.contains(own));
    rest.filter_map(|&start| cycle(graph, start)).min_by_key(Vec::len).map_or(Ok(sorted), Err)
}

fn cycle(graph: &Graph, start: i128) -> Option<Vec<i128>> {
    let (mut paths, mut next) = (IndexMap::<_, _>::from([(start, vec![start])]), 0);
    while let Some((end, path)) = paths.get_index(next).map(|(end, path)| (*end, path.clone())) {
        if graph[&end].contains(&start) {
            return Some(path);
        }
        for &greater in &graph[&end] {
            paths.entry(greater).or_insert_with(|| [&path[..], &[greater]].concat());
        }
        next += 1;
    }
    None
}
