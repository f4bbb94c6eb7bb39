//! A stack of cards, as a singly linked list.

struct Node {
    card: i32,
    below: Option<Box<Node>>,
}

#[derive(Default)]
pub struct Stack {
    top: Option<Box<Node>>,
}

impl Stack {
    pub fn push(&mut self, card: i32) {
        self.top = Some(Box::new(Node { card, below: self.top.take() }));
    }

    pub fn pop(&mut self) -> Option<i32> {
        let node = self.top.take()?;
        self.top = node.below;
        Some(node.card)
    }

    pub fn peek(&self) -> Option<i32> {
        self.top.as_ref().map(|node| node.card)
    }

    pub fn is_empty(&self) -> bool {
        self.top.is_none()
    }
}

// The derived drop recurses once a node, and a deck can hold 200,000 of them.
impl Drop for Stack {
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_deck_is_freed_without_recursion() {
        let mut deck = Stack::default();
        (0..200_000).for_each(|card| deck.push(card));
        assert_eq!(
            (deck.pop(), deck.peek(), deck.is_empty()),
            (Some(199_999), Some(199_998), false)
        );
    }
}
