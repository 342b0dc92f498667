"""What is kept between runs, under the client's settings folder."""
