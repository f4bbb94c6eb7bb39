NAME = matchstick
OBJ = nim.o
CFLAGS = -Wall -Wextra

all: $(NAME)

$(NAME): $(OBJ)
	$(CC) -o $@ $(OBJ)

clean:
	rm -f $(OBJ)

fclean: clean
	rm -f $(NAME)

.PHONY: all clean fclean re
