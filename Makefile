# The commands the two assignments ask for. Cargo does the work.

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
PROGRAMS := card_game matchstick

all: $(PROGRAMS)

.SECONDEXPANSION:
$(PROGRAMS): $$(wildcard reference/$$@/*.rs) Cargo.toml Cargo.lock
	$(CARGO) build --release --locked --bin $@
	cp $(CARGO_TARGET_DIR)/release/$@ $@

bonus: matchstick-bonus

matchstick-bonus: $(shell find reference/matchstick* -name '*.rs') Cargo.toml Cargo.lock
	$(CARGO) build --release --locked --features bonus --bin $@
	cp $(CARGO_TARGET_DIR)/release/$@ $@

test:
	$(CARGO) test --locked

clean:
	$(CARGO) clean --release --package grader

fclean: clean
	rm -f $(PROGRAMS) matchstick-bonus

re: fclean
	$(MAKE) all

.PHONY: all bonus test clean fclean re
