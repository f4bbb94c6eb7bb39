# The commands the two assignments ask for. The references use no crate, so rustc builds each alone.

RUSTC ?= rustc
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
PROGRAMS := card_game matchstick

all: $(PROGRAMS)

.SECONDEXPANSION:
$(PROGRAMS): $$(wildcard reference/$$@/*.rs)
	$(RUSTC) --edition 2024 -C opt-level=3 -C strip=symbols -o $@ reference/$@/main.rs

bonus: matchstick-bonus

matchstick-bonus: $(shell find reference/matchstick* -name '*.rs') Cargo.toml Cargo.lock
	$(CARGO) build --release --locked --features bonus --bin $@
	cp $(CARGO_TARGET_DIR)/release/$@ $@

test:
	$(CARGO) test --locked

# Only the bonus game leaves objects behind.
clean:
	[ ! -d $(CARGO_TARGET_DIR)/release ] || $(CARGO) clean --release --package grader

fclean: clean
	rm -f $(PROGRAMS) matchstick-bonus

re: fclean
	$(MAKE) all

.PHONY: all bonus test clean fclean re
