"""`Model.verify()`: judge equations, inequalities and laws that stand alone, and chains of them."""
