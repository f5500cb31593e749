//! Puts each module after those that it calls, and cuts the calls that make this impossible or too slow.

use super::{DeadEnd, Edge, Graph, Obstacle};

/// Each module of a chain is traced to its end, which takes quadratic time.
const MAX_CALL_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    Open,
    Done,
}

impl<T> Graph<T> {
    /// Fills `order` and each node's `callers`.
    pub(super) fn sort(&mut self) {
        let mut visits = vec![Visit::NotYet; self.nodes.len()];
        for start in 0..self.nodes.len() {
            if visits[start] == Visit::NotYet {
                self.visit(start, &mut visits);
            }
        }
        self.cut_long_chains();
        for caller in 0..self.nodes.len() {
            for index in 0..self.nodes[caller].edges.len() {
                let Edge { to, from_test, .. } = self.nodes[caller].edges[index];
                if !from_test {
                    self.nodes[to].callers.push((caller, index));
                }
            }
        }
    }

    /// Searches depth first, and cuts each call that closes a cycle. It keeps its own stack, since chains can be long.
    fn visit(&mut self, start: usize, visits: &mut [Visit]) {
        let mut stack = vec![(start, 0)];
        while let Some((id, index)) = stack.pop() {
            visits[id] = Visit::Open;
            let node = &mut self.nodes[id];
            match node.edges.get(index) {
                None => {
                    visits[id] = Visit::Done;
                    self.order.push(id);
                }
                Some(edge) if edge.from_test || visits[edge.to] == Visit::Done => stack.push((id, index + 1)),
                Some(edge) if visits[edge.to] == Visit::NotYet => stack.extend([(id, index + 1), (edge.to, 0)]),
                Some(_) => {
                    let edge = node.edges.swap_remove(index);
                    node.dead_ends.push(DeadEnd { call: edge.call, obstacle: Obstacle::Cycle });
                    stack.push((id, index));
                }
            }
        }
    }

    fn cut_long_chains(&mut self) {
        let mut depths = vec![0; self.nodes.len()];
        for &id in &self.order {
            let node = &mut self.nodes[id];
            for edge in node.edges.extract_if(.., |edge| !edge.from_test && depths[edge.to] >= MAX_CALL_DEPTH) {
                node.dead_ends.push(DeadEnd { call: edge.call, obstacle: Obstacle::TooDeep(MAX_CALL_DEPTH) });
            }
            let calls = node.edges.iter().filter(|edge| !edge.from_test);
            depths[id] = calls.map(|edge| depths[edge.to] + 1).max().unwrap_or(0);
        }
    }
}
